package wire

import "github.com/histstore/histstore/internal/jsonx"

// Fill gives an object the members of the JSON object defaults that it lacks. A response must have some that a request need not.
func Fill(object *jsonx.Value, defaults string) {
	if object.Kind() != jsonx.Object {
		return
	}
	for _, member := range jsonx.Must(defaults).Members() {
		if object.Get(member.Name) == nil {
			object.Set(member.Name, member)
		}
	}
}
