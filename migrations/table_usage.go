package migrations

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/jsonx"
)

// The names of token counts, as providers and libraries spell them.
var (
	wholePromptCounts = []string{"prompttokens", "prompttokencount", "totalinputtokens", "promptevalcount"}
	inputCounts       = []string{"inputtokens", "tokensin", "tokensinput", "requesttokens"}
	toolPromptCounts  = []string{"tooluseprompttokencount", "totaltoolusetokens"}
	outputCounts      = []string{
		"completiontokens", "outputtokens", "candidatestokencount", "totaloutputtokens", "evalcount",
		"tokensout", "tokensoutput", "responsetokens",
	}
	totalCounts = []string{"totaltokens", "totaltokencount"}

	// Anthropic and Bedrock leave these out of their input.
	separateCacheCounts = []string{"cachereadinputtokens", "cachecreationinputtokens", "cachewriteinputtokens"}
	cacheReadCounts     = []string{
		"cachereadinputtokens", "cachedtokens", "cachedinputtokens", "cachereadtokens", "promptcachehittokens",
		"numcachedtokens", "cachedcontenttokencount", "totalcachedtokens", "cacheread",
	}
	cacheWriteCounts = []string{
		"cachecreationinputtokens", "cachewriteinputtokens", "cachewritetokens", "cachecreationtokens",
		"cachewrite", "cachecreation",
	}

	// Google leaves these out of its output.
	thoughtCounts   = []string{"thoughtstokencount", "totalthoughttokens"}
	reasoningCounts = []string{"reasoningtokens", "thinkingtokens", "reasoningoutputtokens"}

	countColumns = slices.Concat(wholePromptCounts, inputCounts, toolPromptCounts, outputCounts,
		cacheReadCounts, cacheWriteCounts, thoughtCounts, reasoningCounts)
)

// tokenCounts holds counts by their plain names.
type tokenCounts map[string]int

// takeUsage moves the usage out of a message's row. It is one column, or one for each count.
// What cannot be read becomes metadata.
func (r *rowReader) takeUsage(m *message) {
	row := m.Value
	if cell := column(row, "usage", "usagemetadata", "tokenusage"); r.isUsageColumn(row, cell) {
		row.Delete(cell.Name)
		m.usage = countsIn(embeddedJSON(cell)).usage()
		if m.usage != (canonical.Usage{}) {
			return
		}
		setMetadata(&m.metadata, cell.Name, cell.Literal())
	}
	if r.inTable {
		m.usage = r.takeCountColumns(m).usage()
	}
}

func (r *rowReader) isUsageColumn(row, cell *jsonx.Value) bool {
	if embeddedJSON(cell).Kind() != jsonx.Object {
		return false
	}
	// Under another name, it may be a field of a library's message, which its reader wants.
	return spells(cell.Name, "usage") || r.inTable && !hasOwnID(row)
}

func (r *rowReader) takeCountColumns(m *message) tokenCounts {
	var counts tokenCounts
	m.DeleteFunc(func(cell *jsonx.Value) bool {
		if cell.Str() == "" || !spellsAny(cell.Name, countColumns) {
			return false
		}
		n, ok := tokenCount(cell)
		if !ok {
			r.warn(m.line, fmt.Errorf("%.40s: want a count in plain digits, not %.40q; it is kept only as metadata", cell.Name, cell.Str()))
			return false
		}
		if counts == nil {
			counts = tokenCounts{}
		}
		counts[formats.Fold(cell.Name)] = n
		return true
	})
	if total, ok := tokenCount(column(m.Value, totalCounts...)); ok && counts != nil {
		counts[totalCounts[0]] = total
	}
	return counts
}

// tokenCount refuses 1,200 and 1.200, which mean one thing here and another there.
func tokenCount(v *jsonx.Value) (int, bool) {
	n, err := strconv.ParseUint(withoutPoint(v.Str()), 10, 31)
	return int(n), err == nil
}

// countsIn returns the counts of a usage object, and of the details in it.
func countsIn(usage *jsonx.Value) tokenCounts {
	counts := tokenCounts{}
	add := func(v *jsonx.Value) {
		if n, ok := tokenCount(v); ok {
			name := formats.Fold(v.Name)
			if slices.Contains([]string{"input", "output", "total", "reasoning"}, name) {
				name += "tokens"
			}
			counts[name] = max(counts[name], n)
		}
	}
	for _, member := range usage.Members() {
		add(member)
		if strings.HasSuffix(formats.Fold(member.Name), "details") {
			for _, detail := range member.Members() {
				add(detail)
			}
		}
	}
	return counts
}

// of returns the largest count under any of the names, as a gateway may give one under several.
func (c tokenCounts) of(names []string) int {
	n := 0
	for _, name := range names {
		n = max(n, c[name])
	}
	return n
}

func (c tokenCounts) usage() canonical.Usage {
	u := canonical.Usage{
		Input:      max(c.of(wholePromptCounts), c.of(inputCounts)) + c.of(toolPromptCounts),
		Output:     c.of(outputCounts) + c.of(thoughtCounts),
		CacheRead:  c.of(cacheReadCounts),
		CacheWrite: c.of(cacheWriteCounts),
		Reasoning:  max(c.of(reasoningCounts), c.of(thoughtCounts)),
	}
	if c.inputLacksCache(u) {
		u.Input += u.CacheRead + u.CacheWrite
	}
	outputLacksReasoning := u.Reasoning > u.Output || c.of(totalCounts) == u.Input+u.Output+u.Reasoning
	if outputLacksReasoning {
		u.Output += u.Reasoning
	}
	return u
}

// inputLacksCache goes by the sums where they tell, and else by the names.
func (c tokenCounts) inputLacksCache(u canonical.Usage) bool {
	cached := u.CacheRead + u.CacheWrite
	total := c.of(totalCounts)
	switch {
	case cached > u.Input, total == u.Input+cached+u.Output:
		return true
	case total == u.Input+u.Output:
		return false
	}
	return c.of(separateCacheCounts) > 0 && c.of(wholePromptCounts) == 0
}
