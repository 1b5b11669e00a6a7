package migrations_test

import (
	"strings"
	"testing"

	"github.com/histstore/histstore/migrations"
)

func TestMapWriter(t *testing.T) {
	row := migrations.Mapping{Conversation: "=1+1", Turn: 2, Tool: "a,b", OldID: " @x", NewID: "hist_tool_x"}
	for name, want := range map[string]string{
		"ids.CSV":   "conversation,turn,tool,old_id,new_id\n'=1+1,2,\"a,b\",' @x,hist_tool_x\n",
		"ids.jsonl": `{"conversation":"=1+1","turn":2,"tool":"a,b","old_id":" @x","new_id":"hist_tool_x"}` + "\n",
	} {
		var out strings.Builder
		w, err := migrations.NewMapWriter(&out, name)
		same(t, nil, err)
		same(t, nil, w.Write(row))
		same(t, nil, w.Flush())
		same(t, want, out.String())
	}
	if _, err := migrations.NewMapWriter(nil, "ids.xlsx"); err == nil {
		t.Error("an unknown extension is taken")
	}
}
