package judge

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// moduleDir returns the folder of a vendor's module.
func moduleDir(module string) (string, error) {
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", module).Output()
	if err != nil {
		return "", fmt.Errorf("finding %s: %w", module, err)
	}
	return strings.TrimSpace(string(dir)), nil
}

// anthropicFile is the OpenAPI file in Anthropic's SDK.
var anthropicFile = sync.OnceValues(func() (any, error) {
	dir, err := moduleDir("github.com/anthropics/anthropic-sdk-go")
	if err != nil {
		return nil, err
	}
	packed, err := os.ReadFile(filepath.Join(dir, "scripts", "mock-spec.json.gz"))
	if err != nil {
		return nil, err
	}
	text, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	return jsonschema.UnmarshalJSON(text)
})

// anthropicSchema compiles one schema of that file.
func anthropicSchema(name string) (*jsonschema.Schema, error) {
	spec, err := anthropicFile()
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseRegexpEngine(compilePattern)
	if err := compiler.AddResource("openapi.json", spec); err != nil {
		return nil, err
	}
	return compiler.Compile("openapi.json#/components/schemas/" + name)
}
