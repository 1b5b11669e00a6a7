package migrations

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/histstore/histstore/internal/textfile"
)

// A folder is the files of a migration that are in one directory. A history may need those beside it.
type folder struct {
	dir    string
	files  []file
	titles claudeTitles // nil until they are needed

	// export is the folder of the data export that this one is, or is under. It is nil if there is none.
	export *folder
	// attachments are the files that came with a data export, by their ids.
	attachments map[string]file
	attached    map[string]bool // the ids that a message has named
}

// The names of the files in a data export of ChatGPT or Claude.ai.
var (
	exportedConversations = regexp.MustCompile(`^conversations(-\d+)?\.json$`)
	// An attachment's name begins with its id.
	exportedAttachment = regexp.MustCompile(`^(file[-_][0-9A-Za-z]+)([-.]|$)`)
	exportSidecars     = []string{
		"chat.html", "user.json", "user_settings.json", "export_manifest.json", "message_feedback.json", "model_comparisons.json",
		"shared_conversations.json", "conversation_asset_file_names.json", "library_files.json", "sectioned_conversations.json",
		"ads.json", "shopping.json", "sora.json", "textdocs/*", "sites/*",
		"users.json", "projects.json", "projects/*.json", "memories.json", "login_history.json",
	}
)

// inFolders gives each file its folder.
func inFolders(files []file) []file {
	folders := map[string]*folder{}
	for i := range files {
		f := &files[i]
		dir := filepath.Dir(f.path)
		if folders[dir] == nil {
			folders[dir] = &folder{dir: dir}
		}
		f.folder = folders[dir]
		f.folder.files = append(f.folder.files, *f)
		if exportedConversations.MatchString(filepath.Base(f.path)) {
			f.folder.beginExport(*f)
		}
	}
	for _, f := range files {
		f.folder.export = exportAbove(f.folder.dir, folders)
		if f.folder.export != nil {
			f.folder.export.addAttachment(f)
		}
	}
	return files
}

// beginExport makes f the folder of the export that holds list. If only the list was named, its attachments are looked for on disk.
func (f *folder) beginExport(list file) {
	if f.attachments != nil || !isDataExport(list) {
		return
	}
	f.attachments = map[string]file{}
	f.attached = map[string]bool{}
	if list.walked {
		return
	}
	// Only in an unpacked export is it worth a walk: the list may have been moved to a home directory.
	if _, err := os.Stat(filepath.Join(f.dir, "chat.html")); err == nil {
		for _, beside := range walk(f.dir) {
			f.addAttachment(beside)
		}
		return
	}
	entries, _ := os.ReadDir(f.dir) // the list is read all the same
	for _, entry := range entries {
		if entry.Type().IsRegular() {
			f.addAttachment(file{path: filepath.Join(f.dir, entry.Name())})
		}
	}
}

// isDataExport tells an export's list of conversations from an app's own file of that name, by its start.
func isDataExport(list file) bool {
	if list.size <= 0 {
		return false // it may be a pipe, which can be read only once
	}
	r, err := list.open()
	if err != nil {
		return false
	}
	defer func() { _ = r.Close() }() // it was only read
	text, err := textfile.NewReader(r)
	if err != nil {
		return false
	}
	for first, err := range textfile.Stream(text, func(textfile.Value) bool { return true }) {
		if err != nil {
			break
		}
		doc, _ := first.Parse()
		return isChatGPT(doc) || isClaudeAI(doc)
	}
	return false
}

func exportAbove(dir string, folders map[string]*folder) *folder {
	for {
		if f := folders[dir]; f != nil && f.attachments != nil {
			return f
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return nil
		}
		dir = parent
	}
}

// addAttachment adds a file that is named as one. Of two with one id, the first counts.
func (f *folder) addAttachment(attached file) {
	match := exportedAttachment.FindStringSubmatch(filepath.Base(attached.path))
	if match == nil {
		return
	}
	if _, twice := f.attachments[match[1]]; !twice {
		f.attachments[match[1]] = attached
	}
}

// isCompanion reports whether a file that was found in f belongs to a data export, and is no history.
// An attachment may well look like one.
func (f *folder) isCompanion(found file) bool {
	if f == nil || f.export == nil || !found.walked {
		return false
	}
	inside, _ := filepath.Rel(f.export.dir, found.path) // it is under that directory
	isSidecar := slices.ContainsFunc(exportSidecars, func(pattern string) bool {
		matched, _ := path.Match(pattern, filepath.ToSlash(inside))
		return matched
	})
	// Someone's own file may be named like an attachment, but not with an id of a real one's length.
	const realID = 24
	match := exportedAttachment.FindStringSubmatch(filepath.Base(inside))
	isAttachment := match != nil && (len(match[1]) >= realID || f.export.attached[match[1]])
	return isSidecar || isAttachment
}
