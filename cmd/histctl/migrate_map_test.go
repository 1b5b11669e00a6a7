package main

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/histstore/histstore/migrations"
)

func TestMapRows(t *testing.T) {
	row := migrations.Mapping{Conversation: "=1+1", Seq: 2, Tool: "a,b", OldID: " @x", NewID: "hist_tool_x"}
	for want, newMap := range map[string]func(io.Writer) (func(migrations.Mapping) error, func() error){
		"conversation,turn,tool,old_id,new_id\n'=1+1,2,\"a,b\",' @x,hist_tool_x\n":                   csvMap,
		`{"conversation":"=1+1","turn":2,"tool":"a,b","old_id":" @x","new_id":"hist_tool_x"}` + "\n": jsonMap,
	} {
		var out strings.Builder
		write, flush := newMap(&out)
		if err := errors.Join(write(row), flush()); err != nil || out.String() != want {
			t.Errorf("got %q, %v; want %q", &out, err, want)
		}
	}
}
