package main

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mnistridge/mnistridge/internal/fixture"
)

// Four labelled images of 1 × 2 pixels.
const (
	fourImages = "\x00\x00\x08\x03\x00\x00\x00\x04\x00\x00\x00\x01\x00\x00\x00\x02\x01\x09\x02\x08\x09\x01\x08\x03"
	fourLabels = "\x00\x00\x08\x01\x00\x00\x00\x04\x00\x00\x01\x01"
)

// write writes a file, and any folders above it.
func (s *session) write(path, contents string) {
	s.Helper()
	s.must(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(contents), 0o666))
}

func (s *session) must(failures ...error) {
	s.Helper()
	if err := errors.Join(failures...); err != nil {
		s.Fatal(err)
	}
}

// redirected runs a command as a shell would with "< stdin >> stdout".
func (s *session) redirected(command, stdin, stdout string) (status int) {
	in := fixture.Must(os.Open(stdin))
	out := fixture.Must(os.OpenFile(stdout, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666))
	var messages bytes.Buffer
	status = run(s.Context(), strings.Fields(command), in, out, &messages)
	s.stderr = messages.String()
	s.must(in.Close(), out.Close())
	return status
}

func TestNoOutputReplacesAFileOfAnIDXSet(t *testing.T) {
	s := newSession(t, "bare.csv", bare)
	t.Setenv("MNISTRIDGE_CACHE", "cache")
	const images, labels = "/train-images-idx3-ubyte", "/train-labels-idx1-ubyte"
	for _, folder := range []string{"set", "cache/mnist"} {
		s.write(folder+images, fourImages)
		s.write(folder+labels, fourLabels)
	}
	s.run("train set -o set/m.npz")
	s.run("train set -o set/m.npz") // other files in the folder are no input

	for _, command := range []string{
		"train set -o set" + images,
		"train set --trace ./set/../set" + labels,
		"train set -o set/t10k-images-idx3-ubyte", // it would join the set
		"train bare.csv --test set -o set" + labels,
		"cv set --memprofile set" + images,
		"sweep set --arrays set" + images,
		"sums set -o set" + images,
		"predict set/m.npz set -o set" + images,
		"eval set/m.npz set --cpuprofile set" + images,
		"train -o cache/mnist" + images,
		"train bare.csv --test mnist -o cache/mnist" + labels,
		"data mnist -o cache/mnist" + labels,
	} {
		s.fails(command, "also an input")
	}
	for _, folder := range []string{"set", "cache/mnist"} {
		if s.read(folder+images) != fourImages || s.read(folder+labels) != fourLabels {
			t.Errorf("%s changed", folder)
		}
	}
}

func TestNoOutputReplacesARedirectedFile(t *testing.T) {
	s := newSession(t, "bare.csv", bare)
	s.run("train bare.csv -o m.npz")
	s.run("sums bare.csv -o all.npz")
	before := s.read("bare.csv") + s.read("m.npz") + s.read("all.npz")
	for _, test := range []struct{ command, stdout, want string }{
		{"train - -o bare.csv", "log", "also an input"},
		{"train iris --test - --trace bare.csv", "log", "also an input"},
		{"sums - -o bare.csv", "log", "also an input"},
		{"predict m.npz - -o bare.csv", "log", "also an input"},
		{"predict m.npz -", "bare.csv", "also an input"},
		{"predict m.npz bare.csv", "bare.csv", "also an input"},
		{"eval m.npz bare.csv", "m.npz", "also an input"},
		{"sums all.npz bare.csv -o all.npz", "all.npz", "also an input"},
		{"train bare.csv -o m.npz", "m.npz", "same file"},
	} {
		if s.redirected(test.command, "bare.csv", test.stdout) == 0 || !strings.Contains(s.stderr, test.want) {
			t.Errorf("%s >> %s: got %q, want a failure with %q", test.command, test.stdout, s.stderr, test.want)
		}
	}
	if s.read("bare.csv")+s.read("m.npz")+s.read("all.npz") != before {
		t.Error("an input changed")
	}
	for _, command := range []string{"train - -o new.npz", "predict m.npz -", "predict m.npz - -o log"} {
		if s.redirected(command, "bare.csv", "log") != 0 {
			t.Errorf("%s: %s", command, s.stderr)
		}
	}
}

func TestOutputsAreToldApartByIdentity(t *testing.T) {
	s := newSession(t, "bare.csv", bare, "old", "old")
	s.run("train bare.csv -o m.npz")
	s.run("sums bare.csv -o all.npz")
	s.write("figures/confusion.png", bare)
	s.must(os.MkdirAll("deep/er", 0o777), os.Mkdir("linked", 0o777),
		os.Link("bare.csv", "hard.csv"), os.Link("old", "twin"),
		os.Symlink("bare.csv", "soft.csv"), os.Symlink("q.npz", "dangling"), os.Symlink("deep/er", "inner"),
		os.Symlink("../bare.csv", "deep/cv.png"), os.Symlink("../q.npz", "linked/train_set.png"))

	for command, want := range map[string]string{
		"train bare.csv -o hard.csv":                    "also an input",
		"train soft.csv --trace bare.csv":               "also an input",
		"train new.csv --trace ./new.csv":               "also an input",
		"eval m.npz bare.csv --memprofile ./m.npz":      "also an input",
		"predict m.npz bare.csv -o ./m.npz":             "also an input",
		"train all.npz -o all.npz":                      "also an input",
		"sums all.npz -o new.npz --trace all.npz":       "also an input",
		"train figures/confusion.png --plots figures":   "also an input",
		"cv bare.csv --plots deep":                      "also an input",
		"sweep -o q.npz --arrays ./q.npz":               "same file",
		"sweep -o q.npz --arrays dangling":              "same file",
		"sweep -o deep/q.npz --arrays inner/../q.npz":   "same file",
		"sweep -o old --arrays twin":                    "same file",
		"train iris -o q.npz --cpuprofile dangling":     "same file",
		"bench --memprofile q.npz --trace ./q.npz":      "same file",
		"train iris -o deep/er/means.png --plots inner": "same file",
		"sweep -o q.npz --plots linked":                 "same file",
		"train iris -o new --plots new/figures/":        "same file",
		"train iris --plots bare.csv/figures":           "is a file",
		"train iris -o bare.csv/m.npz":                  "no folder",
	} {
		s.fails(command, want)
	}
	s.has(".", "all.npz bare.csv dangling deep figures hard.csv inner linked m.npz old soft.csv twin")
	if s.read("bare.csv") != bare || s.read("figures/confusion.png") != bare || s.read("old") != "old" {
		t.Error("a file changed")
	}

	s.run("train bare.csv -o figures/m.npz --plots figures")
	s.run("sweep --orders 1 -o q.npz --arrays inner/../q.npz")
	s.run("train iris -o " + os.DevNull + " --memprofile " + os.DevNull)
	s.run("data iris -o iris")
	s.run("data iris -o iris") // its NAME is never a file
}
