package lint

import (
	"strings"
	"unicode"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/models"
)

var openAIChatRules = ruleSet{
	read:      readChat,
	history:   "messages",
	roles:     openAIChatRoles,
	blocks:    openAIChatBlocks,
	arguments: []jsonx.Kind{jsonx.String},
	// OpenAI has been seen to take ids of this length, though it documents less.
	toleratedID: 64,
	dialect:     models.OpenAIDialect,
	pairing:     inToolMessages,
	media:       mediaRules{encoding: dataURLs, userOnly: true, images: webImages, rare: words("audio video")},
	codes:       openAIChatCodes,
	checks:      []check{checkEmptyCalls(failure, "OC5"), checkChatContent("OC7"), checkSystemRole, checkOpenAISettings, checkMessageNames, checkGuestModel},
}

var (
	openAIChatRoles = words("system developer user assistant tool function")
	// Only other hosts of this API take the last three.
	openAIChatBlocks = words("text image_url file input_audio refusal video_url document_url thinking")
	openAIChatCodes  = codes{id: "OC1", unanswered: "OC2", orphan: "OC3", uniqueID: "OC4", secondResult: "OC4", name: "OC6"}
)

func checkSystemRole(c *checker) {
	for _, m := range c.messages {
		if m.role == system && c.model.Roles.NoSystem {
			c.report(c.refusal(), ruleRole, m.get("role"), c.theModel()+" takes no "+quote(m.str("role"))+" message", "send the text in a user message")
		}
	}
}

// gatewaySettings are members that other hosts of this API have, and OpenAI refuses.
var gatewaySettings = words("reasoning thinking usage provider transforms plugins top_k min_p repetition_penalty chat_template_kwargs")

func checkOpenAISettings(c *checker) {
	// Gateways take either name of the limit for every model.
	needsNewName := c.model.Settings.NoMaxTokens && !c.relayed()
	if limit := c.body.get("max_tokens"); needsNewName && !limit.Missing() {
		c.fail(ruleSetting, limit, c.theModel()+` takes no "max_tokens"`, `call it "max_completion_tokens"`)
	}
	if c.atOpenAI() {
		c.checkForeignSettings(ruleSetting, gatewaySettings)
		checkReasoningBesideTools(c)
	}
}

// checkReasoningBesideTools only warns of a model that cannot do without reasoning, as only another format would help.
func checkReasoningBesideTools(c *checker) {
	traits, level := c.model.Thinking, c.settings.level()
	reasons := level != "none" && (level != "" || traits.MustSayNone)
	if traits.NotWithChatTools && reasons && !c.toolList.Empty() {
		c.report(failIf(!traits.Always), ruleThinking, c.toolList, c.theModel()+" takes no tools here while it reasons",
			`set "reasoning_effort" to "none", or use openai-responses`)
	}
}

func checkMessageNames(c *checker) {
	illegal := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`<|\/>`, r) }
	for _, m := range c.messages {
		if name := m.get("name"); strings.ContainsFunc(name.Str(), illegal) {
			c.report(c.byTrait(c.model.IsOpenAI()), "OC8", name, "the name "+quote(name.Str())+" is not legal", `use letters, digits, "_" and "-"`)
		}
	}
}
