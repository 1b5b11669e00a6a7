package lint

import (
	"cmp"
	"strings"
)

// mediaRules say what media a format takes.
type mediaRules struct {
	rule              string
	userOnly          bool // no media in the model's turns or the system prompt
	dataURLs          bool // bytes come as a data URL, which names their type
	images, documents set  // the types of inline bytes; nil means any
}

var webImages = words("image/jpeg image/png image/gif image/webp")

func checkMedia(c *checker) {
	// Compatible hosts take more than OpenAI's own models do.
	rule, s := cmp.Or(c.media.rule, ruleMedia), failIf(!c.media.dataURLs || c.model.openAI())
	for m, p := range c.parts(mediaPart) {
		if c.media.userOnly && (m.role == assistant || m.role == system) {
			c.report(s, rule, p.node, "media stands in a turn that is not the user's", "move it to a user message")
		}
		switch {
		case p.payload == nil || p.payload.Missing():
		case c.media.dataURLs:
			c.checkURL(s, p)
		case c.pairing != nextMessages: // the other chat formats take URLs, of types that they do not list
			c.checkBase64(rule, p.payload)
			c.checkMediaType(s, rule, p)
		}
	}
}

func (c *checker) checkMediaType(s severity, rule string, p *part) {
	types := map[string]set{"image": c.media.images, "document": c.media.documents}[p.class]
	if types != nil && !types.has(p.mimeType) {
		c.report(s, rule, p.node, c.format+" takes no "+p.class+" of type "+quote(p.mimeType), "convert it to one of: "+types.String())
	} else if p.mimeType == "" && p.class == "" {
		c.fail(rule, p.node, "the inline data has no media type", `set "mimeType"`)
	}
}

func (c *checker) checkURL(s severity, p *part) {
	switch url := p.payload.Str(); {
	case p.class == "audio":
		if format := p.get("input_audio", "format"); format.Str() != "wav" && format.Str() != "mp3" {
			c.report(s, ruleMedia, format, "audio is not in the format wav or mp3", "convert it to one of them")
		}
	case p.class == "document" && (strings.HasPrefix(p.mimeType, "audio/") || strings.HasPrefix(p.mimeType, "video/")):
		c.report(s, ruleMedia, p.payload, "a file cannot be of type "+quote(p.mimeType), "send a document, such as a PDF, or a transcript as text")
	case p.mimeType != "":
		c.checkMediaType(s, ruleMedia, p)
	case !isURL(url):
		c.report(s, ruleMedia, p.payload, "the media is neither a URL nor a data URL", "write it as data:TYPE;base64,DATA")
	}
}

func (c *checker) checkBase64(rule string, payload *node) {
	if isURL(payload.Str()) {
		c.fail(rule, payload, "found a URL where bare base64 belongs", "send the bytes in base64, with no prefix")
	}
}

// isURL relies on base64 having no colon.
func isURL(s string) bool { return strings.Contains(s[:min(len(s), 16)], ":") }
