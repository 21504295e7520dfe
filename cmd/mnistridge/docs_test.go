package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/mnistridge/mnistridge/internal/fixture"
)

// Each command of the exercises that needs only built-in data must print the
// lines shown below it.
func TestExercisesPrintWhatTheDocsSay(t *testing.T) {
	page := string(fixture.Must(os.ReadFile("../../docs/exercises.md")))
	examples := regexp.MustCompile("(?m)^\\$ mnistridge (.*)\n((?:[^$`].*\n|\n)*)").FindAllStringSubmatch(page, -1)
	if len(examples) < 8 {
		t.Fatalf("found only %d commands", len(examples))
	}
	for _, example := range examples {
		command := example[1]
		if testing.Short() && !strings.Contains(command, "gaussians") {
			continue
		}
		t.Run(command, func(t *testing.T) {
			want := strings.FieldsFunc(strings.ReplaceAll(example[2], "…", ""), func(r rune) bool { return r == '\n' })
			newSession(t).run(command, want...)
		})
	}
}
