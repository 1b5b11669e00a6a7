package models

import (
	"regexp"
	"slices"
)

// Media says which attachments a model takes, and how much of them. A limit of zero is none.
// Limits that belong to an endpoint, such as Bedrock's, are with its format.
type Media struct {
	NoImages    bool
	NoAudio     bool
	NoVideo     bool
	NoDocuments bool

	ImageTypes  []string // MIME types; nil means PNG, JPEG, GIF and WebP
	AudioTypes  []string // MIME types; nil means any
	NoAnimation bool     // a GIF has one frame
	NoneInError bool     // a result that says that it failed holds only text
	// NoneInResults says that no result holds media, even where the format has a place for it.
	NoneInResults bool
	// Strict says that an address must be on the web, and that the type of a block must fit what it holds.
	Strict bool

	MaxImageBytes    int // of one image, in base64
	MaxDocumentBytes int // of one document, in base64
	MaxSide          int // of an image, in pixels
	MaxSideOfMany    int // the same, in a request with more than ManyImages
	ManyImages       int
	MaxPatches       int // of an image: the squares of 32 pixels that cover it
	MaxImages        int // in a request
	MaxPages         int // of all the PDFs in a request
	MaxBody          int // of a request, in bytes
	MaxResultText    int // of one result, in characters

	PageTokens int // what a page of a PDF costs, or zero if that is not known
}

// The lists of types that traits share. They are never changed.
var (
	webImages    = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}
	geminiImages = []string{"image/png", "image/jpeg", "image/webp", "image/heic", "image/heif"}
	grokImages   = []string{"image/png", "image/jpeg"}
	mp3AndWAV    = []string{"audio/mpeg", "audio/mp3", "audio/wav", "audio/x-wav"}
)

// TakesImage reports whether a MIME type is among the model's types of image.
func (m *Media) TakesImage(mimeType string) bool {
	if m.ImageTypes == nil {
		return slices.Contains(webImages, mimeType)
	}
	return slices.Contains(m.ImageTypes, mimeType)
}

// TakesAudio reports whether a MIME type is among the model's types of audio.
func (m *Media) TakesAudio(mimeType string) bool {
	return m.AudioTypes == nil || slices.Contains(m.AudioTypes, mimeType)
}

// MediaOfLine returns what holds for all the models of a line, for a request that names none.
func MediaOfLine(line Line) Media {
	switch line {
	case Claude:
		// Anthropic's guides to vision and PDFs. Long-context models are reported to take more, but not on every host.
		return Media{
			NoAudio:       true,
			NoVideo:       true,
			NoneInError:   true, // vellum-ai/vellum-assistant#18387
			Strict:        true,
			MaxImageBytes: 5 << 20, // Yeachan-Heo/gajae-code#934
			MaxSide:       8000,    // NousResearch/hermes-agent#25837
			MaxSideOfMany: 2000,    // charmbracelet/crush#3810
			ManyImages:    20,
			MaxImages:     100,        // anthropics/claude-code#19822
			MaxPages:      100,        // anthropics/claude-code#16136
			MaxBody:       32_000_000, // damianvtran/local-operator#596
		}
	case GPT, OSeries:
		// OpenAI's guide to images and vision, and its OpenAPI file.
		return Media{
			NoVideo:       true,
			AudioTypes:    mp3AndWAV,
			NoAnimation:   true,
			Strict:        true,
			MaxImageBytes: base64Of(20_000_000),
			MaxImages:     1500,
			MaxBody:       base64Of(50_000_000), // open-webui/open-webui#26967, though the guide says 512 MB
			MaxResultText: 10 << 20,             // earendil-works/pi#2122
		}
	case Gemini:
		// Google's guides to images, documents and file input. For GIF see also Mai-with-u/MaiBot#1435.
		return Media{
			ImageTypes:       geminiImages,
			MaxDocumentBytes: base64Of(50_000_000),
			MaxImages:        3000,
			MaxPages:         1000,
			MaxBody:          100_000_000,
			PageTokens:       560, // at the default media resolution of Gemini 3
		}
	case Grok:
		// xAI's guide to image understanding.
		return Media{NoAudio: true, ImageTypes: grokImages, MaxImageBytes: base64Of(20 << 20)}
	case Mistral:
		// Recorded refusals of Mistral's API.
		return Media{NoVideo: true, AudioTypes: mp3AndWAV}
	case Nova:
		// Amazon's user guide for Nova, "Multimodal support".
		return Media{MaxBody: base64Of(25_000_000)}
	case Kimi:
		// Moonshot's guide to its vision models.
		return Media{NoAudio: true, NoDocuments: true, MaxBody: 100_000_000}
	case DeepSeek:
		// Recorded refusals of DeepSeek's API.
		return Media{NoAudio: true, NoVideo: true, NoDocuments: true}
	default:
		return Media{}
	}
}

// base64Of returns the length in base64 of so many bytes.
func base64Of(bytes int) int { return bytes / 3 * 4 }

func mediaOf(id ID) Media {
	m := MediaOfLine(id.Line)
	m.NoneInResults = id.Before(Gemini, 300) // google-gemini/gemini-cli#19436
	if id.From(GPT, 506) {
		m.MaxPatches = 30_000 // NousResearch/hermes-agent#106337; earlier models scale an image themselves
	}
	// Recorded refusals show that OpenAI and Mistral have models of their own for audio, and that Voxtral sees nothing.
	switch {
	case isTextOnly(id):
		m.NoImages = true
		m.NoAudio = true
		m.NoVideo = true
		m.NoDocuments = true
	case id.Says("voxtral"):
		m.NoImages = true
	case id.IsOpenAI() || id.Line == Mistral:
		m.NoAudio = !id.Says("audio", "realtime")
	}
	return m
}

// sighted matches the words by which the name of an open model says that it takes images.
var sighted = regexp.MustCompile(`vision|vl|omni|ocr|llava|janus|\dv($|[-:])`)

// isTextOnly goes by the makers' model cards, and for DeepSeek also by Oaklight/llm-rosetta#314.
// A name with no version, such as an alias, is given the benefit of the doubt.
func isTextOnly(id ID) bool {
	var textOnly bool
	switch id.Line {
	case GPTOSS:
		textOnly = true
	case GPT:
		textOnly = id.Version < 400 || id.Name == "gpt-4"
	case OSeries:
		textOnly = id.Says("o1-mini", "o1-preview", "o3-mini")
	case DeepSeek:
		textOnly = id.Version < 401 || id.Says("deepseek-chat", "deepseek-reasoner", "deepseek-coder")
	case Kimi:
		textOnly = id.Version < 205 && !id.Says("k2p")
	case Mistral:
		textOnly = id.Says("codestral", "mixtral", "nemo", "mistral-7b")
	case Qwen:
		textOnly = id.Says("coder", "qwq")
	case Llama:
		textOnly = id.Version < 400
	case GLM:
		textOnly = id.Version < 503 && !id.Says("5p")
	case Nova:
		textOnly = id.Says("micro")
	}
	return textOnly && !sighted.MatchString(id.Name)
}
