package mnist

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/mnistridge/mnistridge/internal/mapped"
)

// Open reads the IDX files in a folder. They are named like MNIST's, such as
// train-images-idx3-ubyte and t10k-labels.idx1-ubyte.gz, with any common prefix
// and with "test" allowed for "t10k". Any of them may be gzipped, whatever its
// name. Images that are not unsigned bytes are converted to floats. The test images
// may have no labels.
func Open(dir string) (*Set, error) { return Options{}.Open(dir) }

// Options say how to read a folder. The zero value is what [Open] uses.
type Options struct {
	// MaxMemory is the most bytes that the set may take; see [Set.Unpacked]. A larger
	// one is refused before it is unpacked. Zero means half of the memory that the
	// machine, or its container, has.
	MaxMemory int64
	// PreferTest leaves the training part unread if there is a test part.
	PreferTest bool
}

// Open is [Open] with these options.
func (o Options) Open(dir string) (*Set, error) {
	paths, err := findFiles(dir)
	if err != nil {
		return nil, err
	}
	if o.PreferTest && paths[testImages] != "" {
		paths[trainImages], paths[trainLabels] = "", ""
	}
	return o.readSet(dir, paths, func(i int) (*mapped.File, error) { return mapped.Open(paths[i]) })
}

// idxName matches a name in lower case, and gives its prefix, part and role. It matches no hidden file.
var idxName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(
		`^([^.].*|)(train|t10k|test)[-_.](images|labels)[-_.]idx\d*(?:[-_.][a-z]+\d*)?(?:\.gz)?$`)
})

// IsFileName reports whether [Open] takes a file of this name as part of its folder's set.
func IsFileName(name string) bool { return idxName().MatchString(strings.ToLower(name)) }

func findFiles(dir string) (layout, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return layout{}, err
	}
	var paths layout
	var first, setPrefix, testWord string
	for _, entry := range entries {
		name := entry.Name()
		path := filepath.Join(dir, name)
		match := idxName().FindStringSubmatch(strings.ToLower(name))
		if match == nil || isFolder(path) {
			continue
		}
		prefix, part, role := match[1], match[2], match[3]
		if first == "" {
			first, setPrefix = name, prefix
		}
		secondTestPart := part != "train" && testWord != "" && part != testWord
		if prefix != setPrefix || secondTestPart {
			const message = "%s holds more than one set, such as %s and %s; give each its own folder"
			return layout{}, fmt.Errorf(message, dir, first, name)
		}
		index := trainImages
		if part != "train" {
			index = testImages
			testWord = part
		}
		if role == "labels" {
			index++
		}
		// Of two copies, the plain one is quicker to read.
		if paths[index] == "" || filepath.Ext(paths[index]) == ".gz" && filepath.Ext(name) != ".gz" {
			paths[index] = path
		}
	}

	if first == "" {
		const message = "%s has no IDX files with names like train-images-idx3-ubyte and train-labels-idx1-ubyte"
		return layout{}, fmt.Errorf(message, dir)
	}
	for _, i := range []int{trainImages, testImages} {
		switch images, labels := paths[i], paths[i+1]; {
		case images != "" && labels == "" && i == trainImages:
			return layout{}, fmt.Errorf("%s has no labels; put their IDX file beside it", images)
		case images == "" && labels != "":
			return layout{}, fmt.Errorf("%s has no images; put their IDX file beside it", labels)
		}
	}
	return paths, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
