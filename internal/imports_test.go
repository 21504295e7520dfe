package internal_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	root   = "github.com/mnistridge/mnistridge"
	module = root + "/"
)

// A package may import only those in the rows above its own.
var layers = []string{
	"internal/parallel",
	"internal/budget internal/memory internal/mapped internal/atomicfile",
	"internal/legacyrand internal/finite internal/terminal internal/cell linalg/dd linalg/internal/tiny",
	"internal/ddvec",
	"internal/option internal/indices internal/phrase",
	"internal/limits",
	"internal/classname",
	"internal/micro",
	"kernels internal/tiling",
	"linalg internal/kerneltest",

	"internal/workers internal/rounding internal/renumber",
	"linalg/gonumblas",
	"linalg/gonumlapack internal/ddmat",

	"datasets internal/monomial",
	"internal/stream internal/roles",
	"internal/numpy",
	"internal/reread datasets/mnist datasets/table datasets/npy",
	"datasets/classic",
	"internal/input",
	".",
	"internal/fixture internal/stage",

	"features",
	"metrics",
	"sums internal/folding internal/reference internal/archive",
	"internal/sumsfile",

	"solvers/internal/ladder solvers/internal/rescale solvers/internal/training",
	"solvers/internal/scoring solvers/internal/moments",
	"solvers/internal/ridge solvers/internal/gaussian solvers/internal/logistic",
	"solvers",
	"selection",

	"modelfile onnx",
	"plots",
	"bench",

	"cmd/mnistridge/internal/remedy",
	"cmd/mnistridge/internal/job",
	"cmd/mnistridge",
}

func goList(t *testing.T, args ...string) []string {
	// The test cache sees only the files that this process looks at.
	if err := filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".go") {
			_, err = os.Stat(path)
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	out, err := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(out)), "\n")
}

func layerOf(path string) int {
	name := strings.TrimPrefix(path, module)
	if path == root {
		name = "."
	}
	return slices.IndexFunc(layers, func(row string) bool { return slices.Contains(strings.Fields(row), name) })
}

func TestImportsFollowTheLayers(t *testing.T) {
	for _, line := range goList(t, "-f", `{{if .GoFiles}}{{.ImportPath}} {{join .Imports " "}}{{end}}`, root+"/...") {
		paths := strings.Fields(line)
		own := layerOf(paths[0])
		if own < 0 {
			t.Errorf("%s is in no layer", paths[0])
		}
		for _, imported := range paths[1:] {
			if imported == "C" || strings.HasPrefix(imported, root) && layerOf(imported) >= own {
				t.Errorf("%s may not import %s", paths[0], imported)
			}
		}
	}
}

func TestLibrariesLinkNoPlottingHTTPOrCLICode(t *testing.T) {
	for _, path := range goList(t, "-deps", module+"linalg", module+"solvers", module+"modelfile") {
		if path == "net/http" || strings.Contains(path, "gonum.org/v1/plot") || strings.Contains(path, "cobra") {
			t.Errorf("they link %s", path)
		}
	}
}

func TestLinalgLinksNoFileFormats(t *testing.T) {
	for _, path := range goList(t, "-deps", module+"linalg") {
		isOurs := strings.HasPrefix(path, root) && layerOf(path) >= layerOf(module+"datasets")
		if isOurs || strings.HasPrefix(path, "archive/") || strings.Contains(path, "compress/") {
			t.Errorf("it links %s", path)
		}
	}
}
