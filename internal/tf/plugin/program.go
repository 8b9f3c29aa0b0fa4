package plugin

import (
	"archive/zip"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/driftaudit/driftaudit/internal/lib/textfile"
)

const (
	programPrefix  = "terraform-provider-"
	maxProgramSize = 1 << 30
)

// program returns the path of the package's program. It unpacks an archive into the folder given.
func (p Package) program(scratch string) (string, error) {
	if !strings.HasSuffix(p.Path, ".zip") {
		name, err := programIn(os.DirFS(p.Path))
		if err != nil {
			return "", err
		}
		return filepath.Abs(filepath.Join(p.Path, name))
	}
	archive, err := zip.OpenReader(p.Path)
	if err != nil {
		return "", err
	}
	defer archive.Close()
	name, err := programIn(archive)
	if err != nil {
		return "", err
	}
	packed, err := archive.Open(name)
	if err != nil {
		return "", err
	}
	defer packed.Close()
	// A child that is forked meanwhile would hold the file open for writing, and it could not be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	unpacked, err := os.OpenFile(filepath.Join(scratch, name), os.O_CREATE|os.O_WRONLY|os.O_EXCL, 0o700)
	if err != nil {
		return "", err
	}
	_, err = io.Copy(unpacked, textfile.Limit(packed, maxProgramSize))
	return unpacked.Name(), errors.Join(err, unpacked.Close())
}

func programIn(files fs.FS) (string, error) {
	matches, err := fs.Glob(files, programPrefix+"*")
	if err != nil || len(matches) == 0 {
		return "", cmp.Or(err, errors.New("its package holds no program"))
	}
	return matches[0], nil
}
