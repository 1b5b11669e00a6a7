package history_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/media/mediatest"
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/migrations/schema"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/replay"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/memory"
)

// photo returns a PNG that does not compress, and is another for each height.
func photo(height int) []byte { return mediatest.Bytes(mediatest.Noise(100, height)) }

func showing(file []byte) canonical.Turn {
	return canonical.User("Look.", canonical.Attachment("image/png", file))
}

func hashOf(file []byte) string { return fmt.Sprintf("%x", sha256.Sum256(file)) }

func attachmentKey(id string, file []byte) []byte {
	return record.PieceKey(id, sha256.Sum256(file), 0)
}

func countAttachments(s store.Store) (n int) {
	for key := range entriesOf(s) {
		if strings.HasPrefix(key, "c\x00a") && record.LastInt([]byte(key)) == 0 {
			n++
		}
	}
	return n
}

func allTurns(c *history.Conversation, opts history.TurnsOptions) (turns []canonical.Turn) {
	for t, err := range c.Turns(background, opts) {
		turns = append(turns, must(t, err))
	}
	return turns
}

func mediaOf(t canonical.Turn) canonical.Media { return *t.Blocks[len(t.Blocks)-1].Media }

func TestOneImageInFortyTurnsTakesUnderTwiceItsSize(t *testing.T) {
	h, path := onDisk(t)
	file := mediatest.Bytes(mediatest.Noise(600, 600))
	for range 40 {
		say(h.Conversation("c"), showing(file))
	}
	ok(t, h.Close())
	if size := must(os.Stat(path)).Size(); size >= 2*int64(len(file)) {
		t.Fatalf("the file has %d bytes, and the image %d", size, len(file))
	}
}

func wrapped(text string, width int, lineEnd string) string {
	var lines []string
	for line := range slices.Chunk([]byte(text), width) {
		lines = append(lines, string(line))
	}
	return strings.Join(lines, lineEnd)
}

func TestAttachmentsComeBackAsTheyWereSpelled(t *testing.T) {
	file := append(photo(3), "\xfb\xff"...)
	for len(file)%3 != 1 {
		file = append(file, 0)
	}
	standard := base64.StdEncoding.EncodeToString(file)
	spellings := []canonical.Media{
		{Data: standard},
		{Data: base64.RawStdEncoding.EncodeToString(file)},
		{Data: base64.URLEncoding.EncodeToString(file)},
		{Data: base64.RawURLEncoding.EncodeToString(file)},
		{Data: wrapped(standard, 76, "\r\n") + "\r\n"},
		{Data: wrapped(standard, 64, "\n")},
		{Data: wrapped(strings.TrimRight(standard, "="), 75, "\n")},
		{Data: standard + "\n"},
		{Data: "data:image/png;base64," + standard},
		{URL: "data:image/png;charset=binary;base64," + standard, Name: "a.png"},
		{Data: standard, URL: "https://example.com/a.png"},
	}
	staysInItsTurn := []canonical.Media{
		{Data: standard[:10] + " " + standard[10:]},
		{Data: standard[:10] + "\n" + standard[10:40] + "\n" + standard[40:]},
		{Data: "QR=="},
		{Data: "no base64!"},
		{URL: "data:text/plain,hello"},
		{URL: "https://example.com/a.png"},
		{},
	}
	s := memory.New()
	chat := over(t, s).Conversation("c")
	for i, m := range slices.Concat(spellings, staysInItsTurn) {
		m.Type = "image/png"
		turn := keyed(fmt.Sprint(i), canonical.User("", canonical.Block{Kind: canonical.KindMedia, Media: new(m)}))
		seq := say(chat, turn)[0].Seq
		equal(t, mediaOf(must(chat.Turn(background, seq))), m)
		equal(t, mediaOf(must(chat.TurnByKey(background, turn.Key))), m)
		equal(t, mediaOf(must(chat.Siblings(background, seq))[0].Turn), m)
		equal(t, mediaOf(must(chat.Dump(background)).Turns[i]), m)
		equal(t, mediaOf(allTurns(chat, history.TurnsOptions{})[i]), m)

		again := must(chat.Append(background, turn))
		equal(t, again.Duplicate, true)
		equal(t, mediaOf(again.Turns[0]), m)

		skipped := mediaOf(allTurns(chat, history.TurnsOptions{SkipAttachments: true})[i])
		equal(t, skipped.Hash == hashOf(file), i < len(spellings))
	}
	equal(t, countAttachments(s), 1)
}

func TestReadsThatNeedNoAttachmentLoadNone(t *testing.T) {
	s := &metered{Store: memory.New(), table: record.Attachments}
	h := over(t, s)
	chat := h.Conversation("c")
	file := photo(5)
	say(chat, showing(file), calling("1"), canonical.Result("1", "seen", canonical.Attachment("image/png", photo(6))))
	say(chat, chatOf("Thanks.", "Welcome.", "Bye.")...)
	s.read = 0

	page := allTurns(chat, history.TurnsOptions{SkipAttachments: true})
	equal(t, mediaOf(page[0]), canonical.Media{Type: "image/png", Hash: hashOf(file), Size: len(file)})
	equal(t, page[2].Blocks[0].Content[1].Media.Hash, hashOf(photo(6)))
	for hit, err := range h.Search(background, "look") {
		equal(t, must(hit, err).Seq, 1)
	}
	equal(t, must(replay.Stats(background, h)).Turns, 6)
	must(chat.Pending(background))
	export(t, chat, provider.Anthropic, history.ExportOptions{Last: 3})
	equal(t, s.read, 0)

	equal(t, must(chat.Attachment(background, hashOf(file))), file)
	equal(t, s.read > len(file), true)
	s.read = 0
	ok(t, chat.Delete(background))
	equal(t, s.read, 0)
	equal(t, countAttachments(s), 0)
}

func TestRedactionReadsARepeatedAttachmentAtMostTwice(t *testing.T) {
	s := &metered{Store: memory.New(), table: record.Attachments}
	chat := over(t, s).Conversation("c")
	for range 10 {
		say(chat, showing(photo(1)), canonical.User("Notes.", canonical.Attachment("text/plain", []byte("nothing to hide"))))
	}
	s.read = 0
	must(chat.Turn(background, 1))
	must(chat.Turn(background, 2))
	once := s.read
	s.read = 0
	equal(t, must(chat.Redact(background, history.RedactOptions{Text: "secret"})).Matches, 0)
	if s.read > 2*once {
		t.Errorf("%d bytes of attachments were read, and they have %d", s.read, once)
	}
}

func TestAttachmentByHashIsOnlyItsConversations(t *testing.T) {
	h := inMemory(t)
	file := photo(2)
	say(h.ForOwner("ann").Conversation("c"), showing(file))
	say(h.Conversation("other"), canonical.User("Hi."))
	fails(t, errOf(h.Conversation("other").Attachment(background, hashOf(file))), history.ErrNotFound)
	fails(t, errOf(h.ForOwner("bo").Conversation("c").Attachment(background, hashOf(file))), history.ErrNotFound)
	fails(t, errOf(h.Conversation("c").Attachment(background, "../etc")), history.ErrInvalid)
}

func TestATurnWithoutItsAttachmentIsNotStored(t *testing.T) {
	h := inMemory(t)
	chat := h.Conversation("c")
	say(chat, showing(photo(2)))
	page := allTurns(chat, history.TurnsOptions{SkipAttachments: true})
	fails(t, errOf(h.Conversation("d").Append(background, page[0])), history.ErrInvalid)
	fails(t, errOf(h.Import(background, canonical.Conversation{Turns: page}, history.ImportOptions{})), history.ErrInvalid)
}

func TestAPageOfTurnsHoldsFewAttachments(t *testing.T) {
	s := &metered{Store: memory.New(), table: record.Attachments}
	chat := over(t, s).Conversation("c")
	for i := range 12 {
		say(chat, showing(mediatest.Bytes(mediatest.Noise(600, 600+i))))
	}
	s.read = 0
	for _, err := range chat.Turns(background, history.TurnsOptions{}) {
		ok(t, err)
		break
	}
	if s.read > 6<<20 {
		t.Fatalf("%d bytes were read for the first turn", s.read)
	}
	equal(t, len(allTurns(chat, history.TurnsOptions{Reverse: true})), 12)
}

func TestForkAndImportBringTheirOwnAttachments(t *testing.T) {
	s := memory.New()
	h := over(t, s)
	chat := h.Conversation("c")
	say(chat, showing(photo(1)), showing(photo(1)), showing(photo(2)))
	fork := must(chat.Fork(background, history.ForkOptions{ID: "fork", At: 2}))
	whole := must(chat.Dump(background))
	equal(t, must(h.Import(background, whole, history.ImportOptions{})).Added, 0)
	ok(t, chat.Delete(background))

	equal(t, countKeys(s, "fork\x00a"), 1)
	equal(t, must(fork.Dump(background)).Turns, whole.Turns[:2])
	other := inMemory(t)
	must(other.Import(background, whole, history.ImportOptions{}))
	equal(t, must(other.Conversation("c").Dump(background)), whole)
}

func TestRedactionReplacesATextAttachment(t *testing.T) {
	s := memory.New()
	h := over(t, s)
	chat := h.Conversation("c")
	notes := canonical.User("Notes.", canonical.Attachment("text/plain", []byte("the pin is 4242")))
	image := showing(photo(2))
	image.Blocks[0].Text = "4242 is in this turn"
	input := canonical.Conversation{ID: "c", Turns: []canonical.Turn{notes, image, notes, showing(photo(3))}}
	must(h.Import(background, input, history.ImportOptions{}))

	done := must(chat.Redact(background, history.RedactOptions{Text: "4242"}))
	equal(t, done, history.Redaction{Conversations: 1, Turns: 3, Matches: 3})
	fails(t, errOf(chat.Attachment(background, hashOf([]byte("the pin is 4242")))), history.ErrNotFound)
	turns := allTurns(chat, history.TurnsOptions{})
	equal(t, string(mediatest.Bytes(mediaOf(turns[2]).Data)), "the pin is [redacted]")
	equal(t, mediaOf(turns[1]), mediaOf(image))
	equal(t, countAttachments(s), 3)
	equal(t, must(h.Import(background, input, history.ImportOptions{})).Added, 0) // it is not brought back

	inHash := must(chat.Redact(background, history.RedactOptions{Text: hashOf(photo(3))}))
	equal(t, inHash, history.Redaction{})
}

// A rotten store fails every read of one key's value, as a back end does if its checksum is wrong.
type rotten struct {
	store.Store
	key []byte
}

type rottenReader struct {
	store.Reader
	key []byte
}

var errRotten = &store.CorruptError{Conversation: "c", Err: fmt.Errorf("checksum mismatch")}

func (s *rotten) View(ctx context.Context, fn func(store.Reader) error) error {
	return s.Store.View(ctx, func(r store.Reader) error { return fn(rottenReader{r, s.key}) })
}

func (s *rotten) Update(ctx context.Context, id string, fn func(store.Reader) ([]store.Entry, error)) error {
	return s.Store.Update(ctx, id, func(r store.Reader) ([]store.Entry, error) {
		entries, err := fn(rottenReader{r, s.key})
		if slices.ContainsFunc(entries, func(e store.Entry) bool { return bytes.Equal(e.Key, s.key) }) {
			s.key = nil
		}
		return entries, err
	})
}

func (r rottenReader) Get(key []byte) ([]byte, error) {
	if bytes.Equal(key, r.key) {
		return nil, errRotten
	}
	return r.Reader.Get(key)
}

func (r rottenReader) Scan(keys store.Range, fn func(key, value []byte) bool) (err error) {
	scanErr := r.Reader.Scan(keys, func(key, value []byte) bool {
		if bytes.Equal(key, r.key) && !keys.KeysOnly {
			err = errRotten
		}
		return err == nil && fn(key, value)
	})
	if err == nil {
		return scanErr
	}
	return err
}

// withSpoiled runs a test on a conversation whose first attachment is missing, and on one where it is damaged.
func withSpoiled(t *testing.T, test func(*testing.T, *history.History, []canonical.Turn)) {
	for name, spoil := range map[string]func(*rotten, []byte){
		"missing": func(s *rotten, key []byte) { write(s, key, nil) },
		"damaged": func(s *rotten, key []byte) { s.key = key },
	} {
		t.Run(name, func(t *testing.T) {
			s := &rotten{Store: memory.New()}
			h := history.New(s)
			turns := []canonical.Turn{keyed("first", showing(photo(1))), canonical.Assistant("A secret."), showing(photo(2))}
			say(h.Conversation("c"), turns...)
			spoil(s, attachmentKey("c", photo(1)))
			test(t, h, turns)
		})
	}
}

var lostPhoto = canonical.Media{Type: "image/png", Hash: hashOf(photo(1)), Size: len(photo(1)), Lost: true}

func TestALostAttachmentSpoilsOnlyItself(t *testing.T) {
	withSpoiled(t, func(t *testing.T, h *history.History, turns []canonical.Turn) {
		chat := h.Conversation("c")
		equal(t, len(must(h.Verify(background))), 1)
		if _, err := chat.Attachment(background, lostPhoto.Hash); err == nil {
			t.Fatal("the attachment was found")
		}
		for _, format := range provider.Formats() {
			req := export(t, chat, format, history.ExportOptions{})
			expect(t, req.Body, "could not be included: its bytes are lost")
			expect(t, fmt.Append(nil, req.Report), "its bytes are lost")
		}
		expect(t, export(t, chat, provider.Anthropic, history.ExportOptions{}).Body, mediaOf(turns[2]).Data)

		whole := must(chat.Dump(background))
		equal(t, mediaOf(whole.Turns[0]), lostPhoto)
		equal(t, mediaOf(whole.Turns[2]), mediaOf(turns[2]))
		elsewhere := inMemory(t)
		must(elsewhere.Import(background, whole, history.ImportOptions{}))
		equal(t, must(elsewhere.Conversation("c").Dump(background)), whole)
		_ = failsAs[*schema.VersionError](t, errOf(over(t, ofVersion(1)).Import(background, whole, history.ImportOptions{})))

		equal(t, must(chat.Append(background, turns...)).Duplicate, true)
		equal(t, must(h.Import(background, canonical.Conversation{ID: "c", Turns: turns}, history.ImportOptions{})).Added, 0)
		equal(t, mediaOf(must(must(chat.Fork(background, history.ForkOptions{})).Turn(background, 1))), lostPhoto)
		equal(t, must(chat.Redact(background, history.RedactOptions{Text: "secret"})).Matches, 1)
		ok(t, chat.Delete(background))
		equal(t, len(must(h.Verify(background))), 0)
	})
}

func TestALostAttachmentDoesNotFillTheBudget(t *testing.T) {
	chat := inMemory(t).Conversation("c")
	lost := canonical.Media{Type: "text/plain", Hash: lostPhoto.Hash, Size: 400_000, Lost: true}
	say(chat, canonical.User("Notes.", canonical.Block{Kind: canonical.KindMedia, Media: &lost}))
	expect(t, export(t, chat, provider.Anthropic, history.ExportOptions{Budget: 8000}).Body, "its bytes are lost")
}

func TestALinkMayComeWithAHashOfTheAppsOwn(t *testing.T) {
	chat := inMemory(t).Conversation("c")
	link := canonical.Media{URL: "https://example.com/a.png", Hash: "etag-1"}
	say(chat, canonical.User("Look.", canonical.Block{Kind: canonical.KindMedia, Media: &link}))
	equal(t, mediaOf(must(chat.Turn(background, 1))), canonical.Media{URL: link.URL})
}

func TestMendingMarksAnAttachmentAsLost(t *testing.T) {
	withSpoiled(t, func(t *testing.T, h *history.History, turns []canonical.Turn) {
		lost := must(h.Mend(background))
		equal(t, fmt.Sprint(lost), `[conversation "c" is damaged: attachment `+lostPhoto.Hash+`: lost]`)
		equal(t, len(must(h.Verify(background))), 0)
		page := allTurns(h.Conversation("c"), history.TurnsOptions{SkipAttachments: true})
		equal(t, mediaOf(page[0]), lostPhoto)
		equal(t, mediaOf(must(h.Conversation("c").Turn(background, 3))), mediaOf(turns[2]))
	})
}

func TestSendingALostAttachmentAgainRestoresIt(t *testing.T) {
	withSpoiled(t, func(t *testing.T, h *history.History, turns []canonical.Turn) {
		say(h.Conversation("c"), showing(photo(1)))
		equal(t, mediaOf(must(h.Conversation("c").Turn(background, 1))), mediaOf(turns[0]))
		equal(t, len(must(h.Verify(background))), 0)
	})
}

func TestAnAttachmentWithAPieceMissingIsLost(t *testing.T) {
	file := mediatest.Bytes(mediatest.Noise(250, 250))
	for piece := range 3 {
		s := memory.New()
		h := over(t, s)
		chat := h.Conversation("c")
		say(chat, showing(file))
		equal(t, countKeys(s, "c\x00a"), 3)
		write(s, record.PieceKey("c", sha256.Sum256(file), piece), nil)
		_ = failsAs[*store.CorruptError](t, errOf(chat.Attachment(background, hashOf(file))))
		equal(t, mediaOf(must(chat.Turn(background, 1))).Lost, true)
		equal(t, len(must(h.Mend(background))), 1)
		equal(t, countKeys(s, "c\x00a"), 0)
	}
}

func TestVerifyFindsAttachmentsThatAreWrongOrStray(t *testing.T) {
	for want, file := range map[string][]byte{"another hash": photo(1), "no turn has it": photo(2)} {
		s := memory.New()
		h := over(t, s)
		say(h.Conversation("c"), showing(photo(1)))
		write(s, attachmentKey("c", file), slices.Concat(binary.AppendUvarint(nil, uint64(1+len(photo(2)))), []byte{0}, photo(2)))
		expect(t, fmt.Append(nil, must(h.Verify(background))), want)
		must(h.Mend(background))
		fails(t, errOf(h.Conversation("c").Attachment(background, hashOf(file))), history.ErrNotFound)
	}
}

func TestUpgradeMovesAttachmentsOut(t *testing.T) {
	for _, version := range []int{1, 2} {
		s := &interrupted{Store: ofVersion(1)}
		h := over(t, s)
		chat := h.Conversation("c")
		file := mediatest.Bytes(mediatest.Noise(500, 500))
		for range 12 {
			say(chat, showing(file), calling("1"), canonical.Result("1", "", canonical.Attachment("image/png", photo(1))))
		}
		equal(t, countAttachments(s), 0)
		equal(t, mediaOf(allTurns(chat, history.TurnsOptions{SkipAttachments: true})[0]), mediaOf(showing(file)))
		_ = failsAs[*schema.VersionError](t, errOf(chat.Attachment(background, hashOf(file))))
		before := must(chat.Dump(background))
		body := export(t, chat, provider.Anthropic, history.ExportOptions{}).Body
		setVersion(s, version)

		s.largest = 0
		equal(t, must(h.Upgrade(background, history.UpgradeOptions{})).Conversations, 1)
		if s.largest > 24 { // which is the pieces of one attachment, and some turns
			t.Fatalf("one commit wrote %d entries", s.largest)
		}
		equal(t, countAttachments(s), 2)
		equal(t, must(chat.Attachment(background, hashOf(file))), file)
		for _, turn := range allTurns(chat, history.TurnsOptions{SkipAttachments: true}) {
			expect(t, must(canonical.Conversation{Turns: []canonical.Turn{turn}}.MarshalJSON()), `!"data"`)
		}
		equal(t, must(chat.Dump(background)), before)
		equal(t, bytes.Equal(export(t, chat, provider.Anthropic, history.ExportOptions{}).Body, body), true)
		equal(t, must(h.Upgrade(background, history.UpgradeOptions{})).Conversations, 0)
	}
}
