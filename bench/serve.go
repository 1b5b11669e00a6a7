package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
)

const (
	servedExchanges = 100
	servedModel     = "any"
	firstToken      = "Hello"
)

// serve runs histctl serve and a bare reverse proxy as processes, before an upstream that answers at once.
func (r *run) serve() {
	var hold sync.RWMutex // keeps the upstream's streams open
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		_, _ = io.Copy(io.Discard, req.Body) // a failure shows in the client
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":{\"role\":\"assistant\",\"content\":%q}}]}\n\n", firstToken)
		_ = http.NewResponseController(w).Flush()
		hold.RLock()
		defer hold.RUnlock()
		_, _ = io.WriteString(w, "data: {\"choices\":[{\"delta\":{},\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n")
	}))
	defer upstream.Close()

	const rounds = 101
	streams := r.scaled(500)
	path := r.path()
	whole := fillToServe(path, max(streams, r.scaled(rounds)*2))
	serveArgs := []string{r.build("..", "./cmd/histctl"), "serve", "--db", path, "--listen", "0", "--to", string(provider.OpenAIChat), "--url", upstream.URL}
	proxyArgs := []string{r.build(".", "./bareproxy"), upstream.URL}

	r.firstTokens(rounds, proxyArgs, serveArgs, whole)
	if _, err := os.Stat("/proc/self/status"); err == nil {
		r.openStreams(streams, &hold, proxyArgs, serveArgs, whole)
	}
}

// fillToServe stores conversations of the same length, and returns one as the upstream gets it.
func fillToServe(path string, conversations int) (whole []byte) {
	h := must(history.Open(path))
	for i := range conversations {
		must(h.Conversation(conversationID(i)).Append(ctx, flatten(workload(servedExchanges, uint64(i)), exchange.turns)...))
	}
	whole = must(h.Conversation(conversationID(0)).Export(ctx, provider.OpenAIChat, history.ExportOptions{Model: servedModel, Stream: true})).Body
	check(h.Close())
	return whole
}

func (r *run) firstTokens(rounds int, proxyArgs, serveArgs []string, whole []byte) {
	proxy := start(proxyArgs)
	defer proxy.stop()
	server := start(serveArgs)
	defer server.stop()
	next := 0
	contenders := []contender{
		{name: "bare proxy, sent the history", round: func() time.Duration { return proxy.timeFirstToken(whole) }},
		{name: "bare proxy, sent an empty body", round: func() time.Duration { return proxy.timeFirstToken(nil) }},
		{name: "histctl serve", round: func() time.Duration {
			next++
			return server.timeFirstToken(askIn(next - 1))
		}},
	}
	work := fmt.Sprintf("the first token, at %d exchanges", servedExchanges)
	ms := r.medians(rounds, contenders)
	for i, c := range contenders {
		r.add(row{Work: work, Contender: c.name, Median: ms[i], Unit: "ms", Ratio: ms[i] / ms[0], RatioIs: "time"}, target{})
	}
	if added := ms[2] - ms[0]; added > 0 {
		const allowed = 5
		r.add(row{Work: work, Contender: "what it adds", Median: added, Unit: "ms", Ratio: added / allowed, RatioIs: "of 5 ms"}, target{atMost: 1})
	}
}

func (r *run) openStreams(streams int, hold *sync.RWMutex, proxyArgs, serveArgs []string, whole []byte) {
	const allowed = 256
	work := fmt.Sprintf("resident memory, with %d streams begun at once", streams)
	measure := func(name string, t target, args []string, body func(int) []byte) {
		p := start(args)
		defer p.stop()
		open := make([]io.ReadCloser, streams)
		hold.Lock()
		var all sync.WaitGroup
		for i := range open {
			all.Go(func() { open[i] = p.firstToken(body(i)) })
		}
		all.Wait()
		own := p.megabytes("RssAnon")
		hold.Unlock()
		for _, stream := range open {
			finish(stream)
		}
		peak := p.megabytes("VmHWM")
		r.add(row{Work: work, Contender: name + ": its own", Median: own, Unit: "MB", Ratio: own / allowed, RatioIs: "of 256 MB"}, t)
		r.add(row{Work: work, Contender: name + ": the peak, with mapped files", Median: peak, Unit: "MB", Ratio: peak / allowed, RatioIs: "of 256 MB"}, t)
	}
	measure("bare proxy", target{}, proxyArgs, func(int) []byte { return whole })
	measure("new conversations", target{atMost: 1}, serveArgs, func(i int) []byte { return askIn(-1 - i) })
	measure(fmt.Sprintf("%d exchanges each", servedExchanges), target{atMost: 1}, serveArgs, askIn)
}

func askIn(conversation int) []byte {
	return fmt.Appendf(nil, `{"model":%q,"stream":true,"conversation":%q,"input":"Go on."}`, servedModel, conversationID(conversation))
}

// build returns the path of a program, built from a package of the module in dir.
func (r *run) build(dir, pkg string) string {
	path := r.path()
	cmd := exec.CommandContext(ctx, "go", "build", "-C", dir, "-o", path, pkg)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0") // as the release archives are built
	cmd.Stderr = os.Stderr
	check(cmd.Run())
	return path
}

// A process is a server that prints its URL.
type process struct {
	cmd *exec.Cmd
	url string
}

func start(args []string) process {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	stdout := must(cmd.StdoutPipe())
	check(cmd.Start())
	return process{cmd, strings.TrimSpace(must(bufio.NewReader(stdout).ReadString('\n')))}
}

func (p process) stop() {
	check(p.cmd.Process.Kill())
	_ = p.cmd.Wait() // it says that the process was killed
}

// firstToken returns the rest of a stream, once its first text has come.
func (p process) firstToken(body []byte) io.ReadCloser {
	resp := must(http.Post(p.url+"/v1/responses", "application/json", bytes.NewReader(body)))
	lines := bufio.NewReader(resp.Body)
	for line := ""; !strings.Contains(line, firstToken); {
		line = must(lines.ReadString('\n'))
	}
	return resp.Body
}

func (p process) timeFirstToken(body []byte) time.Duration {
	var rest io.ReadCloser
	took := timed(func() { rest = p.firstToken(body) })
	finish(rest)
	return took
}

func finish(stream io.ReadCloser) {
	must(io.Copy(io.Discard, stream))
	check(stream.Close())
}

// megabytes returns a figure from Linux's status of the process.
func (p process) megabytes(name string) float64 {
	_, rest, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid)))), name+":")
	var kib float64
	must(fmt.Sscan(rest, &kib))
	return kib * 1024 / 1e6
}
