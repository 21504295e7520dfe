package numpy

import (
	"archive/zip"
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"
	"strings"

	"github.com/mnistridge/mnistridge/internal/memory"
)

// An Archive is an open .npz archive. Nothing in it is unpacked until it is asked for.
type Archive struct {
	files map[string]*zip.File
	room  int64 // the bytes that whole arrays may still take
}

// OpenArchive reads the list of an archive's members. The archive has size bytes.
func OpenArchive(r io.ReaderAt, size int64) (*Archive, error) {
	list, err := zip.NewReader(r, size)
	if err != nil {
		return nil, err
	}
	a := &Archive{files: map[string]*zip.File{}, room: 1<<28 + 16*size}
	for _, file := range list.File {
		a.files[strings.TrimSuffix(file.Name, ".npy")] = file
	}
	return a, nil
}

// ReadArchive reads every array of a .npz archive, which has size bytes.
func ReadArchive(r io.ReaderAt, size int64) (map[string]Array, error) {
	archive, err := OpenArchive(r, size)
	if err != nil {
		return nil, err
	}
	arrays := map[string]Array{}
	for name := range archive.files {
		member, err := archive.Open(name)
		if err == nil {
			arrays[name], err = member.ReadAll()
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return arrays, nil
}

// Has reports whether the archive has an array of that name.
func (a *Archive) Has(name string) bool { return a.files[name] != nil }

// A Member is an array of an [Archive] that is being read.
type Member struct {
	header  header
	archive *Archive
	r       *bufio.Reader
	left    int // elements

	piece     []byte
	reordered []float64 // what is left of an array in Fortran order
}

// pieceBytes is how much of a member is unpacked at a time.
const pieceBytes = 32 << 10

// Open reads only an array's header, so that its shape can be checked first.
func (a *Archive) Open(name string) (*Member, error) {
	if !a.Has(name) {
		return nil, fs.ErrNotExist
	}
	file := a.files[name]
	contents, err := file.Open()
	if err != nil {
		return nil, err
	}
	const maxHeader = 4096 // NumPy's longest, for 64 axes, is under half of this
	m := &Member{archive: a, r: bufio.NewReaderSize(contents, maxHeader)}
	start, err := m.r.Peek(maxHeader)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	var rest []byte
	if m.header, rest, err = splitHeader(start); err != nil {
		return nil, err
	}
	headerSize, err := m.r.Discard(len(start) - len(rest))
	if err != nil || slices.Contains(m.header.shape, 0) {
		return m, err
	}
	list := m.header
	list.shape = append([]int{1}, list.shape...) // so that a single value has a shape too
	m.left, err = list.cells(int(min(file.UncompressedSize64, math.MaxInt)) - headerSize)
	return m, err
}

// Shape returns the lengths of the array's axes.
func (m *Member) Shape() []int { return m.header.shape }

// IsText reports whether the array holds text, and not numbers.
func (m *Member) IsText() bool { return m.header.isText() }

// ReadAll reads the whole array. The arrays that are read whole may together
// take 256 MiB, and 16 times the size of their archive.
func (m *Member) ReadAll() (Array, error) {
	out := Array{Shape: m.header.shape, Integer: m.header.class == classInt}
	if m.left == 0 {
		return out, nil
	}
	err := m.takeRoom()
	if err != nil {
		return Array{}, err
	}
	if m.IsText() {
		out.Text, err = m.readText()
	} else {
		out.Numbers = make([]float64, m.left)
		err = m.ReadNumbers(out.Numbers)
	}
	return out, err
}

func (m *Member) takeRoom() error {
	elementSize := int64(sizeOf[float64]())
	if m.IsText() {
		elementSize = int64(m.header.size + sizeOf[string]())
	}
	if int64(m.left) > m.archive.room/elementSize {
		return errors.New("it unpacks to more than 16 times the size of its archive")
	}
	m.archive.room -= int64(m.left) * elementSize
	return nil
}

// ReadNumbers fills dst with the next numbers, in C order. The call that reads
// the last of them also tests the checksum.
func (m *Member) ReadNumbers(dst []float64) error {
	if m.IsText() || len(dst) > m.left {
		return errors.New("it does not have that many numbers")
	}
	if m.header.fortran && len(m.header.shape) > 1 {
		return m.readReordered(dst)
	}
	for part := range slices.Chunk(dst, pieceBytes/m.header.size) {
		elements, err := m.next(len(part) * m.header.size)
		if err != nil {
			return err
		}
		m.header.widen(part, elements)
	}
	m.left -= len(dst)
	return m.checkEnd()
}

// readReordered is ReadNumbers for Fortran order, whose first row needs the whole array.
func (m *Member) readReordered(dst []float64) error {
	if m.reordered == nil {
		if err := m.takeRoom(); err != nil {
			return err
		}
		data := memory.Aligned[uint8](m.left * m.header.size)
		if _, err := io.ReadFull(m.r, data); err != nil {
			return err
		}
		a, err := newArray(m.header, data, 0)
		if err != nil {
			return err
		}
		m.reordered = make([]float64, m.left)
		a.widen(m.reordered, a.native(0, a.rows, memory.Aligned[uint8](len(data))))
	}
	m.reordered = m.reordered[copy(dst, m.reordered):]
	m.left -= len(dst)
	return m.checkEnd()
}

// readText never holds the zeros that pad each string to the length of the longest.
func (m *Member) readText() ([]string, error) {
	if m.header.class != classUnicode || len(m.header.shape) > 1 {
		return nil, errors.New("its text is not a list of str")
	}
	var list []string
	for ; m.left > 0; m.left-- {
		var text strings.Builder
		zeros := 0 // they are padding, unless more text follows
		for done := 0; done < m.header.size; done += pieceBytes {
			piece, err := m.next(min(pieceBytes, m.header.size-done))
			if err != nil {
				return nil, err
			}
			for _, character := range cast[rune](piece) {
				if character == 0 {
					zeros++
					continue
				}
				text.WriteString(strings.Repeat("\x00", zeros))
				text.WriteRune(character)
				zeros = 0
			}
		}
		list = append(list, text.String())
	}
	return list, m.checkEnd()
}

// next returns so many bytes of the array, aligned and in the machine's byte order.
func (m *Member) next(size int) ([]byte, error) {
	if len(m.piece) < size {
		m.piece = memory.Aligned[uint8](size)
	}
	piece := m.piece[:size]
	if _, err := io.ReadFull(m.r, piece); err != nil {
		return nil, err
	}
	if m.header.swapped {
		for word := range slices.Chunk(piece, m.header.word) {
			slices.Reverse(word)
		}
	}
	return piece, nil
}

// checkEnd reads past the last element, which is when the checksum is tested.
func (m *Member) checkEnd() error {
	if m.left > 0 {
		return nil
	}
	_, err := io.Copy(io.Discard, m.r)
	return err
}

// Size returns the bytes of an array that the archive has, once it is unpacked.
func (a *Archive) Size(name string) uint64 { return a.files[name].UncompressedSize64 }
