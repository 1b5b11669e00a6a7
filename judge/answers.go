package judge

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/ollama/ollama/api"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/responses"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"google.golang.org/genai"
	"google.golang.org/genai/interactions/models/interactions"
)

// An answerJudge checks the body of a response, and that of a stream.
type answerJudge struct{ response, stream func(body []byte) error }

var openAIChat = answerJudge{judgeOpenAI[openai.ChatCompletion], eachEvent(judgeOpenAI[openai.ChatCompletionChunk])}

// answerJudges has a check for each format but Mistral's, whose content differs from OpenAI's and has no Go types.
var answerJudges = map[string]answerJudge{
	"openai-chat":         openAIChat,
	"kimi":                openAIChat,
	"deepseek":            openAIChat,
	"openai-responses":    {judgeOpenAI[responses.Response], eachEvent(judgeOpenAI[responses.ResponseStreamEventUnion])},
	"anthropic":           {judgeAnthropicAs("Message", "BetaMessage"), eachEvent(judgeAnthropicAs("MessageStreamEvent"))},
	"gemini":              {judgeGeminiAnswer, eachEvent(judgeGeminiAnswer)},
	"gemini-interactions": {judgeInteraction[interactions.Interaction], eachEvent(judgeInteraction[interactions.InteractionSSEEvent])},
	"ollama":              {judgeOllamaAnswer, eachLine("", judgeOllamaAnswer)},
	"bedrock":             {judgeConverse, judgeConverseStream},
}

func eachEvent(judge func([]byte) error) func([]byte) error { return eachLine("data: ", judge) }

// eachLine returns a check of the JSON in each line that has a prefix.
func eachLine(prefix string, judge func([]byte) error) func([]byte) error {
	return func(body []byte) error {
		events := 0
		for line := range bytes.Lines(body) {
			event, ok := bytes.CutPrefix(bytes.TrimSpace(line), []byte(prefix))
			if !ok || string(event) == "[DONE]" {
				continue
			}
			if err := judge(event); err != nil {
				return fmt.Errorf("%w\nin the event %s", err, event)
			}
			events++
		}
		if events == 0 {
			return errors.New("the stream has no events")
		}
		return nil
	}
}

// judgeAnthropicAs returns a check against each of some schemas in Anthropic's OpenAPI file.
func judgeAnthropicAs(names ...string) func([]byte) error {
	var schemas []func() (*jsonschema.Schema, error)
	for _, name := range names {
		schemas = append(schemas, sync.OnceValues(func() (*jsonschema.Schema, error) { return anthropicSchema(name) }))
	}
	return func(body []byte) error {
		var errs []error
		for _, schema := range schemas {
			errs = append(errs, validate(schema, body))
		}
		return errors.Join(errs...)
	}
}

func judgeGeminiAnswer(body []byte) error {
	lost, err := lostMembers(body, new(genai.GenerateContentResponse))
	if len(lost) > 0 {
		return fmt.Errorf("no place in Google's types for %v", lost)
	}
	return err
}

func judgeOllamaAnswer(body []byte) error {
	return requiredMembers(reflect.TypeFor[api.ChatResponse](), body, "", isAlwaysWritten)
}

func judgeInteraction[T any](body []byte) error {
	var answer T
	if err := json.Unmarshal(body, &answer); err != nil {
		return err
	}
	if raw := unknownIn(reflect.ValueOf(answer)); raw != nil {
		return fmt.Errorf("none of Google's types fits %s", raw)
	}
	return requiredMembers(reflect.TypeFor[T](), body, "", isAlwaysWritten)
}

// isAlwaysWritten is how Ollama's and Google's types show that a member is required.
func isAlwaysWritten(field reflect.StructField) bool {
	return !strings.Contains(field.Tag.Get("json"), ",omit") && field.Type.Kind() != reflect.Pointer
}

func judgeOpenAI[T any](body []byte) error {
	return requiredMembers(reflect.TypeFor[T](), body, "", func(field reflect.StructField) bool {
		return slices.Contains(strings.Split(field.Tag.Get("api"), ","), "required") || field.Tag.Get("default") != ""
	})
}

// requiredMembers checks that a value has each member that a vendor's type requires, at any depth.
func requiredMembers(t reflect.Type, data []byte, at string, isRequired func(reflect.StructField) bool) error {
	var errs []error
	switch {
	case t.Kind() == reflect.Pointer:
		return requiredMembers(t.Elem(), data, at, isRequired)
	case t.Kind() == reflect.Slice && data[0] == '[':
		var items []json.RawMessage
		errs = append(errs, json.Unmarshal(data, &items))
		for i, item := range items {
			errs = append(errs, requiredMembers(t.Elem(), item, fmt.Sprint(at, "/", i), isRequired))
		}
	case t.Kind() == reflect.Struct && data[0] == '{':
		t, err := variantOf(t, data)
		if err != nil {
			return fmt.Errorf("%s: %w", at, err)
		}
		var members map[string]json.RawMessage
		errs = append(errs, json.Unmarshal(data, &members))
		for field := range t.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if member, has := members[name]; has {
				errs = append(errs, requiredMembers(field.Type, member, at+"/"+name, isRequired))
			} else if name != "" && name != "-" && isRequired(field) {
				errs = append(errs, fmt.Errorf("%s/%s is missing, which %s requires", at, name, t.Name()))
			}
		}
	}
	return errors.Join(errs...)
}

// variantOf returns the type that a union of OpenAI's or Google's picks for an object. Any other type is its own.
func variantOf(t reflect.Type, data []byte) (reflect.Type, error) {
	v := reflect.New(t)
	if err := json.Unmarshal(data, v.Interface()); err != nil {
		return nil, err
	}
	if asAny := v.MethodByName("AsAny"); asAny.IsValid() {
		variant := asAny.Call(nil)[0]
		if variant.IsNil() {
			return nil, fmt.Errorf("no variant of %s fits %s", t.Name(), data)
		}
		return variant.Elem().Type(), nil
	}
	for field, value := range v.Elem().Fields() {
		if field.Tag.Get("union") == "member" && value.Kind() == reflect.Pointer && !value.IsNil() {
			return variantOf(field.Type.Elem(), data)
		}
	}
	return t, nil
}
