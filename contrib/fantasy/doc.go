// Package histfantasy keeps the history of a [charm.land/fantasy] agent in a
// [history.Conversation].
//
//	agent := histfantasy.NewAgent(chat, model, fantasy.WithTools(weather))
//	result, err := agent.Generate(ctx, fantasy.AgentCall{Prompt: "Is it raining in Oslo?"})
//
// The conversation is the only history. Each step's prompt is an export of it
// for that step's model, so it is repaired like any other export. Each answer
// is stored before its tools run, so a kill cannot hide a call.
package histfantasy
