package job

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/mnistridge/mnistridge/datasets/mnist"
	"github.com/mnistridge/mnistridge/internal/atomicfile"
	"github.com/mnistridge/mnistridge/internal/input"
)

// Files are all that a command reads and writes, besides the job's [Input].
type Files struct {
	Model   string // that it reads
	Builtin string // a set that it reads, even if a file has that name

	Outputs []Output
	Plots   string    // a folder for figures
	Stdout  io.Writer // nil if it prints nothing
}

// An Output is a file that a flag names. Its path is empty if the flag is not given.
type Output struct {
	Flag, Path string
	// AddsToSums lets it be a sums file among the DATA.
	AddsToSums bool
}

// CheckFiles refuses, before any work, an output that cannot be written, or
// that is the same file as an input or as another output.
func (j *Job) CheckFiles(f Files) error {
	var outputs []claim
	for _, output := range f.Outputs {
		if output.Path == "" {
			continue
		}
		if err := checkWritable(output.Path); err != nil {
			return err
		}
		c := claimFile(output.Flag, output.Path)
		c.addsToSums = output.AddsToSums
		outputs = append(outputs, c)
	}
	if f.Plots != "" {
		c, err := claimFigures(f.Plots)
		if err != nil {
			return err
		}
		outputs = append(outputs, c)
	}
	if c := claimStream("standard output", f.Stdout); c.files != nil {
		outputs = append(outputs, c)
	}
	if outputs == nil {
		return nil
	}

	inputs := []claim{claimFile("the model", f.Model), j.claimBuiltin(f.Builtin)}
	for _, name := range j.Input.files() {
		inputs = append(inputs, j.claimInput(name))
	}
	return checkClaims(outputs, inputs)
}

func checkClaims(outputs, inputs []claim) error {
	for i, output := range outputs {
		for _, read := range inputs {
			path, shared := output.shares(read)
			if shared && (!output.addsToSums || !input.IsArchive(path)) {
				return fmt.Errorf("%s is also an input, and writing it would lose that; name another file", path)
			}
		}
		for _, other := range outputs[:i] {
			if path, shared := other.shares(output); shared {
				return fmt.Errorf("%s and %s would write the same file, %s", other.owner, output.owner, path)
			}
		}
	}
	return nil
}

func checkWritable(path string) error {
	if path == "-" {
		return errors.New("this output cannot go to standard output; name a file")
	}
	if info, err := os.Stat(path); err == nil {
		if info.IsDir() {
			return fmt.Errorf("%s is a folder; name a file to write", path)
		}
		return nil
	}
	folder, _ := filepath.Split(path) // Dir would cancel ".." against a folder that may be a link
	if _, err := os.Stat(folder + "."); err != nil {
		return fmt.Errorf("%s cannot be written, because there is no folder %s", path, filepath.Dir(path))
	}
	if _, err := atomicfile.Target(path); err != nil {
		return fmt.Errorf("%s cannot be written: %w", path, err)
	}
	return nil
}

// claimInput returns the files behind a name, which it understands as package input does.
func (j *Job) claimInput(name string) claim {
	if name == "-" {
		return claimStream("standard input", j.Stdin)
	}
	info, err := os.Stat(name)
	switch {
	case err == nil && info.IsDir():
		return claimFolder(name, name, mnist.IsFileName)
	case err != nil && slices.Contains(input.Builtins, name):
		return j.claimBuiltin(name)
	}
	return claimFile(name, name)
}

// claimBuiltin returns a set's files in the cache, if it has any.
func (j *Job) claimBuiltin(name string) claim {
	if !slices.Contains(mnist.Names(), name) {
		return claim{}
	}
	folder, err := mnist.Cache{}.Folder(name)
	if err != nil {
		return claim{}
	}
	return claimFolder(name, folder, mnist.IsFileName)
}

// claimFigures returns the figures in a folder or, if that is yet to be made,
// the first folder that will be made on the way to it.
func claimFigures(folder string) (claim, error) {
	const owner = "--plots"
	var missing string
	for path := folder; ; path = filepath.Dir(path) {
		info, err := os.Stat(path)
		switch {
		case err != nil && path == filepath.Dir(path):
			return claim{}, err
		case err != nil:
			missing = filepath.Clean(path)
		case !info.IsDir():
			return claim{}, fmt.Errorf("--plots names a folder, and %s is a file", path)
		case missing != "":
			return claimFile(owner, missing), nil
		default:
			return claimFolder(owner, folder, isFigureName), nil
		}
	}
}
