package main

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/mnistridge/mnistridge/internal/atomicfile"
	"github.com/mnistridge/mnistridge/internal/fixture"
)

func TestMain(m *testing.M) {
	if err := os.Setenv("MNISTRIDGE_MIRRORS", "off"); err != nil {
		panic(err)
	}
	if program, ok := programs[os.Getenv(programVariable)]; ok {
		program()
	}
	os.Exit(m.Run())
}

// programVariable names the program that the test binary runs in place of its tests.
const programVariable = "MNISTRIDGE_TEST_PROGRAM"

var programs = map[string]func(){
	"main": main,
	// A write that heeds no context, as when it waits for a stalled pipe.
	"stalled write": func() {
		interruptible()
		panic(atomicfile.Write(os.Args[1], func(w io.Writer) error {
			_, err := io.WriteString(w, "half")
			time.Sleep(time.Minute)
			return err
		}))
	},
}

// A session runs commands in a folder of its own.
type session struct {
	*testing.T
	stdin, stderr string
}

// newSession writes files, given as a name and then its contents.
func newSession(t *testing.T, files ...string) *session {
	t.Chdir(t.TempDir())
	for i := 0; i < len(files); i += 2 {
		if err := os.WriteFile(files[i], []byte(files[i+1]), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return &session{T: t}
}

func (s *session) try(command string) (stdout string, status int) {
	var out, messages bytes.Buffer
	status = run(s.Context(), strings.Fields(command), strings.NewReader(s.stdin), &out, &messages)
	s.stderr = messages.String()
	return out.String(), status
}

// run runs a command that must succeed and print each of want.
func (s *session) run(command string, want ...string) string {
	s.Helper()
	out, status := s.try(command)
	if status != 0 {
		s.Fatalf("%s: %s", command, s.stderr)
	}
	for _, part := range want {
		if !strings.Contains(out+s.stderr, part) {
			s.Errorf("%s: the output lacks %q:\n%s%s", command, part, out, s.stderr)
		}
	}
	return out
}

// fails runs a command that must fail, with no output and a message that has want.
func (s *session) fails(command, want string) {
	s.Helper()
	if out, status := s.try(command); status == 0 || out != "" || !strings.Contains(s.stderr, want) {
		s.Errorf("%s: got status %d, output %q and message %q; want a failure with %q",
			command, status, out, s.stderr, want)
	}
}

type score struct {
	Correct, Total, Indeterminate int
	Confusion                     [][]int
	RMSE, R2                      float64
}

// result has the JSON keys that scripts depend on.
type result struct {
	score
	Model, Kernel, Form, Precision string
	Lambda, Objective              float64
	Features, Iterations           int
	Gap                            *float64
	Dropped                        int
	DroppedColumns                 []string `json:"dropped_columns"`
	Classes, Ignored               []string
	Skipped                        int
	Train, Test                    *score
	Seconds                        map[string]float64
	BestOrder                      int `json:"best_order"`
	Order, Columns                 int
	Resolved                       bool
	Orders, Runs                   []result
}

func (s *session) json(command string) (r result) {
	s.Helper()
	if err := json.Unmarshal([]byte(s.run(command+" --json")), &r); err != nil {
		s.Fatalf("%s: %v", command, err)
	}
	return r
}

func (s *session) read(name string) string { return string(fixture.Must(os.ReadFile(name))) }

// has checks that a folder holds these files and no others.
func (s *session) has(folder, want string) {
	s.Helper()
	var names []string
	for _, entry := range fixture.Must(os.ReadDir(folder)) {
		names = append(names, entry.Name())
	}
	if got := strings.Join(names, " "); got != want {
		s.Errorf("%s holds %q, want %q", folder, got, want)
	}
}

const pets = `label,size,noise
cat,1,7
cat,2,3
cat,1.5,5
dog,8,4
dog,9,6
dog,7,5
`
