package main

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"os"
	"runtime"
	"time"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
)

// media shows what it costs to look into images. The baseline is an export of as many bytes of video, which is not looked into.
func (r *run) media() {
	h := uncached(must(history.Open(r.path())))
	count := r.scaled(50)
	images := h.Conversation("images")
	videos := h.Conversation("videos")
	for i := range count {
		mimeType, file := noise(i, image.Pt(400, 250))
		appendShot(images, canonical.Attachment(mimeType, file))
		appendShot(videos, canonical.Attachment("video/mp4", file))
	}
	toGemini := func(c *history.Conversation) func() time.Duration {
		return warm(func() { exportUnchanged(c) })
	}
	r.compare(fmt.Sprintf("export of %d attachments that need no scaling", count), 31,
		contender{name: "as videos (baseline)", round: toGemini(videos)},
		contender{"as images", toGemini(images), target{atMost: 1.2}})

	var tall *history.Conversation
	made := 0
	toClaude := func() { must(tall.Export(ctx, provider.Anthropic, history.ExportOptions{Model: "claude-sonnet-4-5"})) }
	first := func() time.Duration {
		made++
		tall = h.Conversation(fmt.Sprint("tall-", made))
		appendShot(tall, canonical.Attachment(noise(2*made, image.Pt(r.scaled(100), 9000))))
		return timed(toClaude)
	}
	first()
	r.race("export of an image that must be scaled", 9,
		contender{name: "the first (baseline)", round: first},
		contender{"a repeated one", warm(toClaude), target{atLeast: 10}})
	check(h.Close())
}

// oneImage shows what a screenshot costs that is sent in turn after turn.
func (r *run) oneImage() {
	mimeType, file := noise(0, image.Pt(r.scaled(724), 724)) // 2 MiB
	path := r.path()
	h := uncached(must(history.Open(path)))
	chat := h.Conversation("screen")
	turns := max(r.scaled(300), 2)
	for range turns {
		appendShot(chat, canonical.Attachment(mimeType, file))
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	body := exportOf(chat, provider.OpenAIChat)
	runtime.ReadMemStats(&after)
	check(h.Close())

	add := func(what string, size, baseline int, ratioIs string) {
		r.add(row{
			Work: fmt.Sprintf("an image of %d bytes in %d turns", len(file), turns), Contender: what,
			Median: float64(size) / 1e6, Unit: "MB", Ratio: float64(size) / float64(baseline), RatioIs: ratioIs,
		}, target{atMost: 2})
	}
	add("the file", int(must(os.Stat(path)).Size()), len(file), "the image")
	add("all that an export allocates", int(after.TotalAlloc-before.TotalAlloc), len(body), "the body")
}

// noise returns a PNG for an even seed, and else a JPEG.
func noise(seed int, size image.Point) (mimeType string, file []byte) {
	picture := image.NewNRGBA(image.Rectangle{Max: size})
	must(rand.NewChaCha8([32]byte{byte(seed)}).Read(picture.Pix))
	var b bytes.Buffer
	if seed%2 == 0 {
		check(png.Encode(&b, picture))
		return "image/png", b.Bytes()
	}
	check(jpeg.Encode(&b, picture, &jpeg.Options{Quality: 100}))
	return "image/jpeg", b.Bytes()
}

func appendShot(c *history.Conversation, shot canonical.Block) {
	must(c.Append(ctx, canonical.User("What has changed?", shot), canonical.Assistant("Nothing.")))
}

// exportUnchanged exports to Gemini, which takes both images and videos. It fails unless all the attachments are sent as they are.
func exportUnchanged(c *history.Conversation) {
	request := must(c.Export(ctx, provider.Gemini, history.ExportOptions{Model: "gemini-2.5-flash"}))
	for _, change := range request.Report {
		if change.Kind == provider.ChangeMedia {
			check(fmt.Errorf("an attachment is changed: %s", change.Detail))
		}
	}
}
