package judge

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	_ "github.com/anthropics/anthropic-sdk-go/shared/constant" // This keeps the module, and so its OpenAPI file, in go.mod.
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

// anthropicRequest is the schema of a request with every beta feature, from the file in Anthropic's SDK.
var anthropicRequest = sync.OnceValues(func() (*jsonschema.Schema, error) { return anthropicSchema("BetaCreateMessageParams") })

// unicodeEscape is the one thing in the file's patterns that Go spells otherwise.
var unicodeEscape = regexp.MustCompile(`\\u([[:xdigit:]]{4})`)

func compilePattern(pattern string) (jsonschema.Regexp, error) {
	return regexp.Compile(unicodeEscape.ReplaceAllString(pattern, `\x{$1}`))
}

// draft2020 is the schema of schemas, which the library carries. Anthropic's file says that a tool's follows it.
var draft2020 = sync.OnceValues(func() (*jsonschema.Schema, error) {
	return jsonschema.NewCompiler().Compile(jsonschema.Draft2020.String())
})

func judgeAnthropic(body []byte) error {
	if err := validate(anthropicRequest, body); err != nil {
		return err
	}
	var request struct {
		Model string `json:"model"`
		Tools []struct {
			Name   string          `json:"name"`
			Schema json.RawMessage `json:"input_schema"`
		} `json:"tools"`
	}
	if err := json.Unmarshal(body, &request); err != nil {
		return err
	}
	if !strings.HasPrefix(request.Model, "claude") {
		return nil // The file says it in words, of Claude. Others who serve this format have their own dialects.
	}
	for _, tool := range request.Tools {
		if tool.Schema == nil {
			continue
		}
		if err := validate(draft2020, tool.Schema); err != nil {
			return fmt.Errorf("the schema of %s: %w", tool.Name, err)
		}
	}
	return nil
}

func validate(load func() (*jsonschema.Schema, error), data []byte) error {
	schema, err := load()
	if err != nil {
		return err
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		return err
	}
	err = schema.Validate(value)
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		dropOtherVariants(invalid)
	}
	return err
}

// dropOtherVariants makes an error readable. A block that is wrong fails each variant of
// its union, but only the variant of its own type has something to say.
func dropOtherVariants(e *jsonschema.ValidationError) {
	if own := slices.DeleteFunc(slices.Clone(e.Causes), isOfOtherType); len(own) > 0 {
		e.Causes = own
	}
	for _, cause := range e.Causes {
		dropOtherVariants(cause)
	}
}

func isOfOtherType(e *jsonschema.ValidationError) bool {
	switch e.ErrorKind.(type) {
	case *kind.Const, *kind.Enum:
		return path.Base(strings.Join(e.InstanceLocation, "/")) == "type"
	case *kind.Group, *kind.Reference:
		return slices.ContainsFunc(e.Causes, isOfOtherType)
	}
	return false
}
