package mnist

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// A source is a place that may have a set's gzipped files.
type source interface {
	fmt.Stringer
	copy(ctx context.Context, dst *download, name string) error
}

// errAbsent is a failure that is too ordinary to report.
var errAbsent = errors.New("there is no such file")

// A folder is a source on disk.
type folder string

func (f folder) String() string { return string(f) }

func (f folder) copy(_ context.Context, dst *download, name string) error {
	file, err := os.Open(filepath.Join(string(f), name))
	if errors.Is(err, fs.ErrNotExist) {
		return errAbsent
	}
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return dst.receive(file, info.Size(), func() {})
}

// A goModule is a source that the go command downloads. That works wherever
// this program could be built, even behind a firewall.
type goModule struct {
	pinnedModule
	timeout time.Duration
	dir     string // once it is downloaded
}

func (m *goModule) String() string { return "go mod download" }

func (m *goModule) copy(ctx context.Context, dst *download, name string) (err error) {
	if m.dir == "" {
		if m.dir, err = m.download(ctx); err != nil {
			return err
		}
	}
	return folder(filepath.Join(m.dir, "data")).copy(ctx, dst, name)
}

// download returns the module's folder in the module cache.
func (m *goModule) download(ctx context.Context) (string, error) {
	// A throwaway main module keeps the go command away from the user's own.
	scratch, err := os.MkdirTemp("", "mnistridge-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	for name, text := range map[string]string{"go.mod": "module scratch\n", "go.sum": m.goSum()} {
		if err := os.WriteFile(filepath.Join(scratch, name), []byte(text), 0o666); err != nil {
			return "", err
		}
	}

	ctx, cancel := context.WithTimeout(ctx, m.timeout)
	defer cancel()
	// The user's GOFLAGS apply, but for the two that name files of the user's own module.
	query := m.path + "@" + m.version
	cmd := exec.CommandContext(ctx, "go", "mod", "download", "-json", "-modfile=", "-overlay=", query)
	cmd.Dir = scratch
	cmd.Env = append(cmd.Environ(), "GO111MODULE=on", "GOWORK=off", "GOTOOLCHAIN=local")
	cmd.WaitDelay = time.Second // a git that it started may hold the pipes open
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()

	var result struct{ Dir, Error string }
	err = cmp.Or(err, json.Unmarshal(stdout, &result))
	switch {
	case err == nil:
		return result.Dir, nil
	case errors.Is(err, exec.ErrNotFound):
		return "", errors.New("the go command is not installed")
	case ctx.Err() != nil:
		return "", fmt.Errorf("not finished after %v", m.timeout)
	}
	firstLine, _, _ := strings.Cut(cmp.Or(result.Error, stderr.String(), err.Error()), "\n")
	return "", errors.New(strings.TrimPrefix(firstLine, query+": "))
}

// A mirror is a source on the web.
type mirror struct {
	url     string
	timeout time.Duration
}

func (m mirror) String() string {
	if parsed, err := url.Parse(m.url); err == nil {
		return parsed.Redacted()
	}
	return m.url
}

func (m mirror) copy(ctx context.Context, dst *download, name string) error {
	// Only silence is timed, so that a slow line can still finish.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(m.timeout, func() { cancel(fmt.Errorf("silent for %v", m.timeout)) })
	defer watchdog.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimRight(m.url, "/")+"/"+name, nil)
	if err != nil {
		return errors.New("not a valid URL")
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return cmp.Or(context.Cause(ctx), errors.Unwrap(err), err) // unwrapped, it lacks the URL
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	if err := dst.receive(response.Body, response.ContentLength, func() { watchdog.Reset(m.timeout) }); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
}
