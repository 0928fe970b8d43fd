package settings

import (
	"runtime/debug"
	"strings"
)

// version is set by -ldflags "-X github.com/mapstage/mapstage/cmd/internal/settings.version=1.2.3".
var version string

// Version is the version given to the linker, else the one that the go command
// took from the module or the repository, else "dev".
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version[1:]
	}
	return "dev"
}
