package replay

import (
	"cmp"

	"github.com/histstore/histstore/canonical"
)

// requestOf returns how an answer was asked for, or the zero value.
func requestOf(answer *canonical.Turn) *canonical.Request {
	return cmp.Or(answer.Request, &canonical.Request{})
}

// toolsOf returns the tools of an answer's request, which may have been for that request alone.
func toolsOf(answer *canonical.Turn) []canonical.Tool {
	if once := requestOf(answer).Once; once != nil && once.Tools != nil {
		return once.Tools
	}
	return cmp.Or(answer.Setup, &canonical.Setup{}).Tools
}

// systemOf returns the prompt that an answer's request had in the place of the leading system turns, if any.
func systemOf(answer *canonical.Turn) string {
	if once := requestOf(answer).Once; once != nil && once.System != "" {
		return once.System
	}
	return cmp.Or(answer.Setup, &canonical.Setup{}).System
}
