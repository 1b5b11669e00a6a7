package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/histstore/histstore/canonical"
)

var tools = []canonical.Tool{{
	Name:        "read_file",
	Description: "Returns the first 32 KiB of a file under the working directory.",
	Parameters:  json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`),
}}

// call runs one tool call and stores its result. A crash between
// the two runs it again, so a tool should be safe to repeat.
func (a *app) call(ctx context.Context, call canonical.Block) error {
	var args struct{ Path string }
	if call.Name != tools[0].Name || json.Unmarshal([]byte(call.Arguments), &args) != nil {
		_, err := a.chat.Append(ctx, canonical.ErrorResult(call.ID, "Unknown tool or arguments."))
		return err
	}
	reply, err := a.prompt(fmt.Sprintf("Read %q? [y/n] ", args.Path))
	if err != nil {
		return err
	}
	result := canonical.ErrorResult(call.ID, "The user declined.")
	if reply == "y" {
		text, err := readFile(args.Path)
		result = canonical.Result(call.ID, text)
		if err != nil {
			result = canonical.ErrorResult(call.ID, err.Error())
		}
	}
	_, err = a.chat.Append(ctx, result)
	return err
}

func readFile(path string) (string, error) {
	file, err := os.OpenInRoot(".", path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(file, 32<<10))
	return string(text), err
}
