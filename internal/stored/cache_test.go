package stored

import (
	"reflect"
	"testing"
)

func TestManySmallStretchesKeepToTheLimit(t *testing.T) {
	var rounds Stretches
	for seq := 1; seq < 10_000; seq += 4 { // none is another's neighbour
		rounds = append(rounds, Stretch{First: seq, Last: seq + 1, JSON: []byte("{},{},")})
	}
	c := Cache{Limit: 10_000}
	c.Add(rounds)
	if held := len(c.Stretches) * int(reflect.TypeFor[Stretch]().Size()); held == 0 || held > c.Limit {
		t.Errorf("the stretches take %d bytes, and the limit is %d", held, c.Limit)
	}
}
