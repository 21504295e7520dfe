package numpy

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// The offsets are those of a local file header, in section 4.3.7 of PKWARE's APPNOTE.
func TestAnArchiveCanBeReadAsAStream(t *testing.T) {
	arrays := map[string]Array{
		"a": Vector(make([]float64, 10_000)),
		"b": Strings([]string{"x", "é\x00y"}),
		"c": Scalar(7, true),
	}
	var file, again bytes.Buffer
	if WriteArchive(&file, arrays) != nil || WriteArchive(&again, arrays) != nil ||
		!bytes.Equal(file.Bytes(), again.Bytes()) {
		t.Fatal("the arrays were not written the same way twice")
	}
	var names []string
	rest := file.Bytes()
	for bytes.HasPrefix(rest, []byte("PK\x03\x04")) {
		short := func(offset int) int { return int(binary.LittleEndian.Uint16(rest[offset:])) }
		checksum, size := binary.LittleEndian.Uint32(rest[14:]), int(binary.LittleEndian.Uint32(rest[18:]))
		name, start := string(rest[30:][:short(26)]), 30+short(26)+short(28)
		hasDescriptor, month, day := short(6)&8 != 0, short(12)>>5&15, short(12)&31
		if hasDescriptor || month == 0 || day == 0 || crc32.ChecksumIEEE(rest[start:][:size]) != checksum {
			t.Errorf("%s has the header % x", name, rest[:30])
		}
		names, rest = append(names, name), rest[start+size:]
	}
	if !slices.Equal(names, []string{"a.npy", "b.npy", "c.npy"}) || !bytes.HasPrefix(rest, []byte("PK\x01\x02")) {
		t.Errorf("the stream has only %v before its directory", names)
	}
	got, err := ReadArchive(bytes.NewReader(file.Bytes()), int64(file.Len()))
	if err != nil || !reflect.DeepEqual(got, arrays) {
		t.Errorf("the arrays changed on their way through (%v)", err)
	}
}

func TestAHugeMemberHasItsSizeInItsHeader(t *testing.T) {
	const size = "\x00\x00\x00\x40\x01\x00\x00\x00" // 5 GiB
	header := localHeader("a.npy", 5<<30, 0)
	if string(header.Extra) != "\x01\x00\x10\x00"+size+size || header.ReaderVersion != 45 {
		t.Errorf("the header is %+v", header)
	}
}

// compressed returns an archive whose one member, a, has the given header and data.
func compressed(t *testing.T, header, data string) *bytes.Reader {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	member, err := archive.Create("a.npy")
	if err != nil {
		t.Fatal(err)
	}
	start := binary.LittleEndian.AppendUint16([]byte(magic+"\x01\x00"), uint16(len(header)))
	if _, err := member.Write(append(start, header+data...)); err != nil || archive.Close() != nil {
		t.Fatal(err)
	}
	return bytes.NewReader(file.Bytes())
}

func TestMembersOfOtherTypesAndOrders(t *testing.T) {
	for header, data := range map[string]string{
		"{'descr': '|u1', 'fortran_order': False, 'shape': (2, 3)}": "\x01\x02\x03\x04\x05\x06",
		"{'descr': '>i2', 'fortran_order': False, 'shape': (2, 3)}": "\x00\x01\x00\x02\x00\x03\x00\x04\x00\x05\x00\x06",
		"{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3)}":  "\x00\x01\x00\x04\x00\x02\x00\x05\x00\x03\x00\x06",
	} {
		r := compressed(t, header, data)
		got, err := ReadArchive(r, r.Size())
		if err != nil || !slices.Equal(got["a"].Numbers, []float64{1, 2, 3, 4, 5, 6}) {
			t.Errorf("%s: got %v, %v", header, got, err)
		}
	}
}

func TestMembersAreLimitedByTheirUnpackedSize(t *testing.T) {
	// QDA's factors are wider than any table, once it has over 1,024 features.
	r := compressed(
		t,
		"{'descr': '|u1', 'fortran_order': False, 'shape': (1, 1025, 1025)}",
		strings.Repeat("\x00", 1025*1025),
	)
	if _, err := ReadArchive(r, r.Size()); err != nil {
		t.Error(err)
	}
	// Each of these bytes would become eight.
	r = compressed(
		t,
		"{'descr': '|u1', 'fortran_order': False, 'shape': (35000000,)}",
		strings.Repeat("\x00", 35_000_000),
	)
	if _, err := ReadArchive(r, r.Size()); err == nil || !strings.Contains(err.Error(), "unpacks to more") {
		t.Errorf("got %v", err)
	}
}

// The fuzzer works below the archive's checksum.
func FuzzMember(f *testing.F) {
	f.Add("{'descr': '>i2', 'fortran_order': True, 'shape': (2, 1)}", "\x00\x01\x00\x02")
	f.Add("{'descr': '<U2', 'fortran_order': False, 'shape': ()}", "a\x00\x00\x00\x00\x00\x00\x00")
	f.Fuzz(func(t *testing.T, header, data string) {
		r := compressed(t, header, data)
		arrays, err := ReadArchive(r, r.Size())
		if err != nil {
			return
		}
		a, cells := arrays["a"], 1
		for _, length := range a.Shape {
			cells *= length
		}
		if got := len(a.Numbers) + len(a.Text); got != cells {
			t.Errorf("the shape is %v, and there are %d elements", a.Shape, got)
		}
	})
}
