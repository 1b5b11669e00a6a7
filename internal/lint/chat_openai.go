package lint

import "github.com/histstore/histstore/internal/jsonx"

var openAIChatRules = ruleSet{
	read:      readChat,
	history:   "messages",
	roles:     openAIChatRoles,
	blocks:    openAIChatBlocks,
	arguments: []jsonx.Kind{jsonx.String},
	// OpenAI has been seen to take ids of this length, though it documents less.
	toleratedID: 64,
	pairing:     inToolMessages,
	media:       mediaRules{encoding: dataURLs, userOnly: true, images: webImages},
	codes:       openAIChatCodes,
	checks:      []check{checkEmptyCalls(failure, "OC5"), checkChatContent("OC7"), checkOpenAIModel},
}

var (
	openAIChatRoles = words("system developer user assistant tool function")
	// Only other hosts of this API take the last three.
	openAIChatBlocks = words("text image_url file input_audio refusal video_url document_url thinking")
	openAIChatCodes  = codes{id: "OC1", unanswered: "OC2", orphan: "OC3", uniqueID: "OC4", secondResult: "OC4", name: "OC6"}
)

// checkOpenAIModel looks for what only some of OpenAI's models take.
func checkOpenAIModel(c *checker) {
	for _, m := range c.messages {
		if m.role == system && c.model.is("o1-mini", "o1-preview") {
			c.fail(ruleRole, m.get("role"), "this model takes no "+quote(m.str("role"))+" message", "send the text in a user message")
		}
	}
	c.refuseMedia(byModel(c.model.mentions("audio"), c.model.openAI()), ruleMedia, "audio")
	c.refuseMedia(failIf(c.model.openAI()), ruleMedia, "video")
}
