// Package pages reads the pages of a bbolt file, and checks what it reads.
//
// It exists because bbolt believes whatever a page says. In a damaged file bbolt
// can loop forever, overflow the stack, skip keys in silence, or spread the
// damage with its next commit. So package bolt uses bbolt only to write and to
// keep pages in place during a transaction, and does all reading here. A read
// either returns what was written or fails with a [*store.CorruptError].
//
// The package knows bbolt's format 2, and what histstore adds to it: the one
// bucket ([BucketName], [Sequence]), the checksums of an entry ([Encode]) and the
// close mark ([Snapshot.WriteCloseMark]). It has four uses:
//
//   - A [Snapshot] reads the B+tree of one commit.
//   - A [Checker] examines the pages that a commit is about to rewrite.
//   - [Inspect] finds the last commit of a file that bbolt may be unable to open.
//   - [Snapshot.Verify] and [Inspection.Recover] visit every page, going on past damage.
//
// The caller maps the file, and keeps the mapping valid while it uses anything
// that this package returned. Nothing here takes a lock.
package pages
