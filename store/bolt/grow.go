package bolt

// growthStep returns how many bytes to add to a file that is full. It keeps the
// unused end under two percent, but allows for a journal to go on growing.
func growthStep(fileSize int64, j journal) int {
	const smallest, largest = 256 << 10, 16 << 20
	return max(int(min(fileSize/64, largest)), smallest, j.size)
}

var zeros [256 << 10]byte

// preallocate writes zeros after the pages in use, if the last commit added only a
// few. bbolt grows a file by a hole, and a sync that must also allocate blocks takes
// half as long again. endBefore is where the pages ended before that commit.
//
// Only the goroutine that commits may call it.
func (f *file) preallocate(endBefore int64) {
	m, err := f.lastMeta()
	if err != nil {
		return
	}
	end := m.Size()
	grewLittle := end != endBefore && end-endBefore <= int64(len(zeros)/4)
	if !grewLittle || end < f.preallocated {
		return
	}
	info, err := f.os.Stat()
	if err != nil || info.Size() <= end {
		return
	}
	size := min(int64(len(zeros)), info.Size()-end)
	written, _ := f.os.WriteAt(zeros[:size], end) // a failure costs only speed
	f.preallocated = end + int64(written)
}
