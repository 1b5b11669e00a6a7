package lint

import "github.com/histstore/histstore/internal/jsonx"

var deepSeekRules = ruleSet{
	read:      readChat,
	history:   "messages",
	roles:     basicChatRoles,
	blocks:    words("text image_url"),
	arguments: []jsonx.Kind{jsonx.String},
	pairing:   inToolMessages,
	codes: codes{
		id: "DS2", unanswered: "DS2", orphan: "DS2", uniqueID: "DS3", secondResult: "DS3",
		role: "DS4", block: "DS4", name: "DS5",
	},
	checks: []check{checkEmptyCalls(warning, "DS5"), checkChatContent("DS5"), checkDeepSeekThinking, checkDeepSeekImages},
}

func checkDeepSeekThinking(c *checker) {
	offByDefault := c.model.is("deepseek-chat")
	onByDefault := c.model.is("deepseek-v4", "deepseek-reasoner")
	s := c.whileThinking(offByDefault, onByDefault)
	c.checkUnforced(s)
	if s == allowed {
		return
	}
	for _, m := range c.messages {
		if m.has(callPart) && m.Get("reasoning_content").Missing() {
			c.warn("DS1", m.node, "a message with calls has no reasoning_content, which a thinking model needs",
				`send its reasoning back, or "" if there was none`)
		}
	}
}

func checkDeepSeekImages(c *checker) {
	textOnly := c.model.is("deepseek-chat", "deepseek-reasoner", "deepseek-v4-flash", "deepseek-v4-pro")
	c.refuseMedia(byModel(c.model.mentions("vision"), textOnly), "DS4", "image")
}
