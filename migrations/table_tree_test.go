package migrations_test

import (
	"path/filepath"
	"testing"
)

const treeHead = "chat_id,id,parent_id,role,content"

func TestRowsWithParents(t *testing.T) {
	checkCases(t, []readCase{{
		name: "a line", text: lines(treeHead, "x,1,,user,a", "x,2,1,ai,b", "x,3,2,user,c"), want: []string{"x [u: a | a: b | u: c]"},
	}, {
		name: "a regenerated answer", text: lines(treeHead, "x,1,,user,a", "x,2,1.0,ai,b", "x,3,1.0,ai,c", "x,4,3.0,user,d"), want: []string{"x [u: a | a: c | u: d | +1]"},
	}, {
		name: "an edited first question", text: lines(treeHead, "x,1,0,user,a", "x,2,1,ai,b", "x,3,2,user,c", "x,4,0,user,d"), want: []string{"x [u: d | +3]"},
	}, {
		name: "only answers have parents", text: lines(treeHead, "x,1,,user,a", "x,2,1,ai,b", "x,3,,user,c", "x,4,3,ai,d"), want: []string{"x [u: a | a: b | u: c | a: d]"},
	}, {
		name: "the parent is no row", text: lines(treeHead, "x,1,p,user,a", "x,2,p,ai,b"), want: []string{"x [u: a | a: b]"},
	}, {
		name: "parallel results", text: lines(treeHead, "x,1,,ai,a", "x,2,1,tool,b", "x,3,1,tool,c"), want: []string{"x [a: a | t: #=b | t: #=c]"},
	}, {
		name: "replies in a thread", text: lines(treeHead, "x,1,,user,a", "x,2,1,ai,b", "x,3,1,user,c"),
		want: []string{"x [u: a | a: b | u: c]"}, warnings: []string{"f: line 4: the row's parent is not the row before it"},
	}, {
		name: "a cycle", text: lines(treeHead, "x,1,2,user,a", "x,2,2,ai,b"),
		want: []string{"x [u: a | a: b]"}, warnings: []string{"f: line 3: the row's parent is not the row before it"},
	}, {
		name:     "a bare list",
		text:     `[{"id":1,"role":"user","content":"a"},{"id":2,"parentId":1,"role":"ai","content":"b"},{"id":3,"parentId":1,"role":"ai","content":"c"}]`,
		failures: []string{`f: line 1: the messages branch by their "parentId"`},
	}})
}

func TestATableGrowsABranch(t *testing.T) {
	h := newHistory()
	path := filepath.Join(t.TempDir(), "t.csv")
	before := lines(treeHead, "x,1,,user,a", "x,2,1,ai,b")
	for i, text := range []string{before, before + "x,3,1,ai,c", before + "x,3,1,ai,c"} {
		_, stored := migrate(t, h, write(t, path, text))
		same(t, 2-i, added(stored))
	}
	same(t, "x [u: a | a: c | +1]", sketch(load(t, h, "x")))
}
