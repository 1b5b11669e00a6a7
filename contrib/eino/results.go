package histeino

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
)

// A resultSaver stores each result as its tool returns, so that a kill during one of several calls
// loses no other's. An error is not stored: eino shows it to no model, and may run the call again from a checkpoint.
type resultSaver struct {
	chat *history.Conversation
}

func (r resultSaver) middleware() compose.ToolMiddleware {
	return compose.ToolMiddleware{
		Invokable: func(next compose.InvokableToolEndpoint) compose.InvokableToolEndpoint {
			return then(next, func(ctx context.Context, call *compose.ToolInput, out *compose.ToolOutput) error {
				return r.saveText(ctx, call, out.Result)
			})
		},
		EnhancedInvokable: func(next compose.EnhancedInvokableToolEndpoint) compose.EnhancedInvokableToolEndpoint {
			return then(next, func(ctx context.Context, call *compose.ToolInput, out *compose.EnhancedInvokableToolOutput) error {
				return r.saveParts(ctx, call, out.Result)
			})
		},
		Streamable: func(next compose.StreamableToolEndpoint) compose.StreamableToolEndpoint {
			return then(next, func(ctx context.Context, call *compose.ToolInput, out *compose.StreamToolOutput) error {
				out.Result = atEnd(out.Result, func(chunks []string) error {
					return r.saveText(ctx, call, strings.Join(chunks, ""))
				})
				return nil
			})
		},
		EnhancedStreamable: func(next compose.EnhancedStreamableToolEndpoint) compose.EnhancedStreamableToolEndpoint {
			return then(next, func(ctx context.Context, call *compose.ToolInput, out *compose.EnhancedStreamableToolOutput) error {
				out.Result = atEnd(out.Result, func(chunks []*schema.ToolResult) error {
					result, err := schema.ConcatToolResults(chunks)
					if err != nil {
						return err
					}
					return r.saveParts(ctx, call, result)
				})
				return nil
			})
		},
	}
}

func (r resultSaver) saveText(ctx context.Context, call *compose.ToolInput, text string) error {
	return r.save(ctx, call, canonical.Result(call.CallID, text))
}

func (r resultSaver) saveParts(ctx context.Context, call *compose.ToolInput, result *schema.ToolResult) error {
	parts, err := result.ToMessageInputParts()
	if err != nil {
		return err
	}
	turn, err := turnOf(&schema.Message{Role: schema.Tool, ToolCallID: call.CallID, UserInputMultiContent: parts})
	if err != nil {
		return fmt.Errorf("histeino: the result of %s: %w", call.Name, err)
	}
	return r.save(ctx, call, turn)
}

func (r resultSaver) save(ctx context.Context, call *compose.ToolInput, result canonical.Turn) error {
	// The tool has run, so its result is kept even if the run has been cancelled.
	_, err := r.chat.Append(context.WithoutCancel(ctx), result)
	if err != nil {
		return fmt.Errorf("histeino: saving the result of %s: %w", call.Name, err)
	}
	return nil
}

type endpoint[Out any] = func(context.Context, *compose.ToolInput) (Out, error)

// then returns an endpoint that runs a tool, and hands its output to use unless it fails.
func then[Out any](run endpoint[Out], use func(context.Context, *compose.ToolInput, Out) error) endpoint[Out] {
	return func(ctx context.Context, call *compose.ToolInput) (Out, error) {
		out, err := run(ctx, call)
		if err != nil {
			return out, err
		}
		return out, use(ctx, call, out)
	}
}

// atEnd passes a stream on, and hands its chunks to save before it ends, unless it carried an error.
func atEnd[T any](stream *schema.StreamReader[T], save func([]T) error) *schema.StreamReader[T] {
	var chunks []T
	failed := false
	collect := func(chunk T) (T, error) {
		chunks = append(chunks, chunk)
		return chunk, nil
	}
	fail := func(err error) error {
		failed = true
		return err
	}
	end := func() (any, error) {
		if failed {
			return nil, io.EOF
		}
		return nil, cmp.Or(save(chunks), io.EOF)
	}
	return schema.StreamReaderWithConvert(stream, collect, schema.WithErrWrapper(fail), schema.WithOnEOF(end))
}
