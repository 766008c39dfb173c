package keep

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
)

// libraryModule is the import path of this library's module.
var libraryModule = strings.TrimSuffix(reflect.TypeFor[key]().PkgPath(), "/pkg/viz/keep")

var libraryHash = sync.OnceValues(func() (string, error) {
	_, file, _, _ := runtime.Caller(0)
	hash, err := hashModule(os.DirFS(filepath.Join(file, "..", "..", "..", "..")))
	if err != nil {
		return "", fmt.Errorf("cannot read the library's source, as after a build with -trimpath: %w", err)
	}
	return hash, nil
})

// hashModule covers what a notebook can link: code, bundled data and the
// versions of Go and of the dependencies.
func hashModule(module fs.FS) (string, error) {
	h := sha256.New()
	for _, root := range []string{"go.mod", "pkg", "data"} {
		err := fs.WalkDir(module, root, func(name string, e fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case e.IsDir() && (e.Name() == "testdata" || e.Name()[0] == '.'):
				return fs.SkipDir
			case !e.Type().IsRegular() || strings.HasSuffix(name, "_test.go") || path.Ext(name) == ".ipynb":
				return nil
			}
			content, err := fs.ReadFile(module, name)
			if err == nil {
				_, err = fmt.Fprintf(h, "%s %x\n", name, sha256.Sum256(content))
			}
			return err
		})
		if err != nil {
			return "", err
		}
	}
	return runtime.Version() + runtime.GOARCH + string(h.Sum(nil)), nil
}

// packageVersion identifies the code of an imported package. The library and
// Go's own packages are covered by libraryHash.
func packageVersion(importPath string) (string, error) {
	within := func(module string) bool { return strings.HasPrefix(importPath+"/", module+"/") }
	info, ok := debug.ReadBuildInfo()
	if !ok || within(libraryModule) {
		return importPath, nil
	}
	local := within(info.Main.Path)
	version := importPath
	for _, m := range info.Deps {
		if within(m.Path) {
			if m.Replace != nil {
				m = m.Replace
			}
			version, local = version+" "+m.Version, m.Version == "" || m.Version == "(devel)"
		}
	}
	if local {
		return "", fmt.Errorf("package %s has no version, so edits to it would go unseen: call it outside, and pass its result as an input", importPath)
	}
	return version, nil
}
