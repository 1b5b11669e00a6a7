package systemtest

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"
	"go.etcd.io/bbolt"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/store"
)

// These tests show that the kept databases hold all that can be stored. Package history has the one for tables.

// recordTypes are what records decode to. Each field of these, at any depth, must be set in some record.
var recordTypes = []reflect.Type{
	reflect.TypeFor[record.Header](), reflect.TypeFor[record.Turn](), reflect.TypeFor[record.Blob](), reflect.TypeFor[record.DraftPiece](),
}

// fieldsNotKept are the exceptions. A field that a later release adds goes here, and needs a new database.
var fieldsNotKept = []string{
	"canonical.Turn.Setup", // it is stored as blobs
	// Only later releases write these. testdata/v2/history.db has them.
	"record.Header.Unknown", "record.Turn.Unknown", "record.Blob.Unknown", "record.Tool.Unknown",
}

// keptVariants are the values and the spellings that a list of fields does not tell apart.
var keptVariants = map[string][]string{
	"role":       {"user", "assistant", "tool", "system"},
	"kind":       {"text", "call", "result", "reasoning", "media", "opaque"},
	"draft kind": {"text", "call", "reasoning"},
	"turn":       {"with a UUID", "with another key", "on a branch", "with an erased digest"},
	"header":     {"with no turns", "with an empty prompt"},
	"turn flag":  {"1", "2", "4"},
	"blob flag":  {"1"},
	"attachment": {"compressed", "not compressed", "in pieces"},
	"bool":       {"true", "false"},
	"empty list": {"canonical.Settings.Stop", "canonical.Override.Tools"},
	"line end":   {"\n", "\r\n"},
	"avoidance": strings.Fields(`tokens attachment media image-side image-bytes images pages body-bytes tools reasoning
		setting setting-name setting-values setting-min setting-max field tool all-tools forced-choice late-result
		missing-reasoning unsigned-call system-role developer-role later-system repeated-role final-answer`),
	// $mime and $format are only in the formats' own templates, which are not stored.
	"hole": strings.Fields(`content parts calls call think reasoning details refusal images tidied text thought signature item id name
		args object input error status string response json media data url file description schema $`),
	"histstore.response": {"created", "in_conversation", "previous", "encrypted", "truncation", "system_lines", "input", "body"},
	"histstore.input":    {"digest", "turns"},
	"histstore.copy":     {"key", "items"},
	"note":               {"histstore.deleted"},
}

func TestKeptHoldsEveryField(t *testing.T) {
	wanted := map[string]bool{}
	for _, typ := range recordTypes {
		addFieldNames(wanted, typ)
	}
	for group, variants := range keptVariants {
		for _, variant := range variants {
			wanted[group+": "+variant] = true
		}
	}
	eachKept(t, func(t *testing.T, name string) {
		found := inventoryOf(t, openKeptStore(t, name))
		for _, what := range slices.Sorted(maps.Keys(wanted)) {
			if !found[what] {
				t.Errorf("no record has %q", what)
			}
		}
	})
}

// storedFields returns the fields of a struct that records hold, by their full names.
func storedFields(typ reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for field := range typ.Fields() {
		name := typ.String() + "." + field.Name
		if field.IsExported() && !slices.Contains(fieldsNotKept, name) {
			fields[name] = field
		}
	}
	return fields
}

func addFieldNames(names map[string]bool, typ reflect.Type) {
	switch typ.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		addFieldNames(names, typ.Elem())
	case reflect.Struct:
		for name, field := range storedFields(typ) {
			if !names[name] {
				names[name] = true
				addFieldNames(names, field.Type)
			}
		}
	}
}

// An inventory has the names of the fields that some record sets, and the variants that some record has.
type inventory map[string]bool

func inventoryOf(t *testing.T, s store.Store) inventory {
	found := inventory{}
	must(t, s.View(t.Context(), func(r store.Reader) error {
		return r.Scan(store.Range{}, func(key, value []byte) bool {
			if err := found.addEntry(key, value); err != nil {
				t.Errorf("%q: %v", key, err)
			}
			return true
		})
	}))
	return found
}

func (found inventory) add(group string, variant any) { found[fmt.Sprint(group, ": ", variant)] = true }

func (found inventory) addIf(holds bool, group, variant string) {
	if holds {
		found.add(group, variant)
	}
}

func (found inventory) addEntry(key, value []byte) (err error) {
	id, table, _ := record.SplitKey(key)
	var decoded any
	switch {
	case id == record.Global:
	case table == record.Headers:
		decoded, err = record.DecodeHeader(value)
	case table == record.Turns:
		decoded, err = record.DecodeTurn(record.LastInt(key), value)
		found.addFlags("turn flag", value[0])
	case table == record.Blobs:
		decoded, err = record.DecodeBlob(value)
		found.addFlags("blob flag", value[0])
	case table == record.Attachments:
		found.addPiece(record.LastInt(key), value)
	case bytes.HasPrefix(key, record.Draft(id).From) && record.LastInt(key) > 0:
		decoded, err = record.DecodePieces(value)
	}
	found.addValue(reflect.ValueOf(decoded))
	return err
}

func (found inventory) addFlags(group string, flags byte) {
	for bit := range 8 {
		found.add(group, flags&(1<<bit))
	}
}

func (found inventory) addPiece(n int, piece []byte) {
	if n > 0 {
		found.add("attachment", "in pieces")
		return
	}
	_, lengthSize := binary.Uvarint(piece)
	flags := piece[lengthSize]
	found.addIf(flags == 0, "attachment", "not compressed")
	found.addIf(flags == 1, "attachment", "compressed")
}

func (found inventory) addValue(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		found.addValue(v.Elem())
	case reflect.Slice, reflect.Map:
		for _, element := range v.Seq2() {
			found.addValue(element)
		}
	case reflect.Struct:
		found.addVariants(v.Interface())
		for name, field := range storedFields(v.Type()) {
			found.addField(name, v.FieldByIndex(field.Index))
		}
	}
}

func (found inventory) addField(name string, v reflect.Value) {
	switch {
	case v.IsZero():
	case v.Kind() == reflect.Slice && v.Len() == 0:
		found.add("empty list", name)
	default:
		found[name] = true
		found.addValue(v)
	}
}

func (found inventory) addVariants(value any) {
	switch v := value.(type) {
	case record.Header:
		found.addIf(v.Last == 0, "header", "with no turns")
		found.addIf(v.Prompt != nil && *v.Prompt == "", "header", "with an empty prompt")
	case canonical.Turn:
		found.addTurn(&v)
	case canonical.Request:
		found.addIf(v.Digest == 1, "turn", "with an erased digest")
	case canonical.Block:
		found.add("kind", v.Kind)
		found.addHoles(v.Wire.Form, v.Wire.Item)
	case record.Tool:
		found.addHoles(v.Form, v.Item)
	case canonical.Settings:
		for _, b := range []*bool{v.StrictTools, v.ParallelCalls} {
			if b != nil {
				found.add("bool", *b)
			}
		}
	case canonical.Avoidance:
		found.add("avoidance", v.What)
	case record.Spelling:
		found.add("line end", v.LineEnd)
	case record.DraftPiece:
		found.add("draft kind", v.Kind)
	}
}

func (found inventory) addTurn(t *canonical.Turn) {
	found.add("role", t.Role)
	found.addHoles(t.Wire)
	found.addIf(uuid.Validate(t.Key) == nil, "turn", "with a UUID")
	found.addIf(uuid.Validate(t.Key) != nil, "turn", "with another key")
	found.addIf(t.Parent != t.Seq-1, "turn", "on a branch")
	for name := range t.Notes {
		found.add("note", name)
	}
	for mark, text := range t.Metadata {
		var members map[string]json.RawMessage
		_ = json.Unmarshal([]byte(text), &members) // only the server's marks are JSON
		for member := range members {
			found.add(mark, member)
		}
	}
}

// hole also matches a doubled dollar sign, whose name is then one dollar sign.
var hole = regexp.MustCompile(`\$(\$|[a-z]+)`)

func (found inventory) addHoles(templates ...string) {
	for _, template := range templates {
		for _, match := range hole.FindAllStringSubmatch(template, -1) {
			found.add("hole", match[1])
		}
	}
}

func TestKeptInterruptedIsSo(t *testing.T) {
	db, err := bbolt.Open(writeImage(t, keptFile(t, keptInterrupted)), 0, &bbolt.Options{ReadOnly: true})
	must(t, err)
	defer func() { must(t, db.Close()) }()
	must(t, db.View(func(tx *bbolt.Tx) error {
		first, _ := tx.Bucket([]byte("histstore")).Cursor().First()
		if !bytes.HasPrefix(first, []byte{0, 0}) {
			t.Error("it has no journal")
		}
		return nil
	}))

	must(t, openKeptFile(t, keptInterrupted).View(t.Context(), func(r store.Reader) error {
		wantSame(t, true, record.HasPlainLeft(r))
		for id, sealed := range map[string]bool{"app": true, "window": false} {
			header, err := r.Get(record.HeaderKey(id))
			must(t, err)
			wantSame(t, sealed, record.IsSealed(header))
		}
		return nil
	}))
}
