package lint

import "github.com/histstore/histstore/internal/jsonx"

// A dialect says how a format is read, what it calls the shared rules, and which rules are its own.
type dialect struct {
	read      func(*checker)
	history   string // the member that holds the messages
	roles     set
	arguments jsonx.Kind // of a call
	pairing   pairing
	media     mediaRules
	blocks    set // the block types that it has, of those in knownBlocks
	checks    []check

	// The numbers of the shared rules.
	idRule, uniqueRule, nameRule, argumentsRule  string
	unansweredRule, orphanRule, secondRule       string
	roleRule, schemaRule, unicodeRule, blockRule string
}

// pairing says where a call's result must stand.
type pairing int

const (
	nextMessages pairing = iota // in the tool messages directly after the call's message
	nextTurn                    // first in the next turn, which may be several messages
	nextMessage                 // first in the one next message
	anyLater
)

var (
	chatRoles = words("system user assistant tool")
	dialects  = map[string]*dialect{
		"openai-chat": {
			read: readChat, history: "messages", roles: words("system developer user assistant tool function"), arguments: jsonx.String,
			blocks: words("text image_url file input_audio refusal video_url document_url thinking"), // compatible hosts take the last three
			media:  mediaRules{userOnly: true, dataURLs: true, images: webImages},
			idRule: "OC1", uniqueRule: "OC4", nameRule: "OC6", unansweredRule: "OC2", orphanRule: "OC3", secondRule: "OC4",
			checks: []check{checkEmptyCalls("OC5", failure), checkChatContent("OC7"), checkOpenAIModel},
		},
		"mistral": {
			read: readChat, history: "messages", roles: chatRoles, arguments: jsonx.String,
			blocks: words("text image_url document_url file input_audio thinking"),
			idRule: "MI1", uniqueRule: "MI2", nameRule: "MI7", unansweredRule: "MI2", orphanRule: "MI2", secondRule: "MI2",
			roleRule: "MI3", schemaRule: "MI7", blockRule: "MI8",
			checks: []check{checkEmptyCalls("OC5", warning), checkMistralOrder, checkMistralContent, checkMistralFields, checkMistralMedia},
		},
		"kimi": {
			read: readChat, history: "messages", roles: chatRoles, arguments: jsonx.String,
			blocks: words("text image_url video_url"),
			idRule: "KI2", uniqueRule: "KI2", nameRule: "KI6", unansweredRule: "KI2", orphanRule: "KI2", secondRule: "KI2",
			checks: []check{checkEmptyCalls("OC5", warning), checkKimiReasoning, checkKimiContent, checkKimiSchemas},
		},
		"deepseek": {
			read: readChat, history: "messages", roles: chatRoles, arguments: jsonx.String,
			blocks: words("text image_url"),
			idRule: "DS2", uniqueRule: "DS3", nameRule: "DS5", unansweredRule: "DS2", orphanRule: "DS2", secondRule: "DS3",
			roleRule: "DS4", blockRule: "DS4",
			checks: []check{checkEmptyCalls("DS5", warning), checkChatContent("DS5"), checkDeepSeekThinking, checkDeepSeekImages},
		},
		"ollama": {
			read: readChat, history: "messages", roles: chatRoles, arguments: jsonx.Object,
			blocks:   knownBlocks, // OL1 refuses them all
			nameRule: ruleTools, argumentsRule: "OL2", unansweredRule: "OC2", orphanRule: "OC3", secondRule: "OC4",
			checks: []check{checkEmptyCalls("OC5", warning), checkOllamaContent, checkOllamaTools},
		},
		"openai-responses": {
			read: readResponses, history: "input", roles: words("system developer user assistant"), arguments: jsonx.String, pairing: anyLater,
			blocks: words("input_text input_image input_file input_audio output_text refusal"),
			media:  mediaRules{dataURLs: true, images: webImages},
			idRule: "OR1", uniqueRule: "OR3", nameRule: "OR10", unansweredRule: "OR2", orphanRule: "OR2", secondRule: "OR3",
			checks: []check{checkItemIDs, checkReasoningItems, checkItemContent, checkCallRuns},
		},
		"anthropic": {
			read: readAnthropic, history: "messages", roles: words("user assistant system"), arguments: jsonx.Object, pairing: nextTurn,
			blocks: words("text image document tool_use tool_result thinking redacted_thinking"),
			media:  mediaRules{rule: "AN14", userOnly: true, images: webImages, documents: words("application/pdf")},
			idRule: "AN1", uniqueRule: "AN2", nameRule: "AN7", argumentsRule: "AN6", unansweredRule: "AN3", orphanRule: "AN4", secondRule: "AN3",
			schemaRule: "AN7", unicodeRule: "AN13", blockRule: "AN6",
			checks: []check{
				checkAnthropicSettings, checkBlank("AN5"), checkServerTools, checkAnthropicFields,
				checkSignatures, checkThinkingLoop, checkAnthropicOrder, checkCacheMarkers,
			},
		},
		"bedrock": {
			read: readBedrock, history: "messages", roles: words("user assistant"), arguments: jsonx.Object, pairing: nextMessage,
			media:  mediaRules{rule: "BR8", userOnly: true, images: words("png jpeg gif webp"), documents: words("pdf csv doc docx xls xlsx html txt md")},
			idRule: "BR1", uniqueRule: "BR3", nameRule: "BR1", argumentsRule: "BR7", unansweredRule: "BR3", orphanRule: "BR3", secondRule: "BR3",
			checks: []check{
				checkToolConfig, checkAlternation, checkBlank("BR6"), checkBedrockBlocks, checkBedrockMedia,
				checkDocumentNames, checkBedrockTurns, checkSignatures, checkThinkingLoop, checkCacheMarkers,
			},
		},
		"gemini": {
			read: readGemini, history: "contents", roles: words("user model function"), arguments: jsonx.Object, pairing: nextMessage,
			nameRule: "GE8", argumentsRule: "GE7", unansweredRule: "GE1", orphanRule: "GE1", secondRule: "GE1",
			checks: []check{checkGeminiOrder, checkGeminiSignatures, checkGeminiParts, checkGeminiResponses, checkGeminiFields, checkGeminiSchemas},
		},
	}
)

// families holds the rules for a format that has none of its own.
var families = map[string]*dialect{
	"chat": {
		read: readChat, history: "messages", roles: words("system developer user assistant tool function"), arguments: jsonx.String,
		blocks: words("text image_url file input_audio refusal video_url document_url thinking"),
		idRule: "OC1", uniqueRule: "OC4", nameRule: "OC6", unansweredRule: "OC2", orphanRule: "OC3", secondRule: "OC4",
		checks: []check{checkEmptyCalls("OC5", warning)},
	},
	"responses": dialects["openai-responses"],
	"anthropic": dialects["anthropic"],
	"gemini":    dialects["gemini"],
	"bedrock":   dialects["bedrock"],
}

func dialectOf(target Target) *dialect {
	if own := dialects[target.Format]; own != nil {
		return own
	}
	return families[target.Family]
}

// knownBlocks are the block types of all formats. One that is not among them may be new, and is let pass.
var knownBlocks = words(`text image_url file input_audio refusal video_url document_url thinking redacted_thinking
	input_text input_image input_file output_text image document tool_use tool_result`)
