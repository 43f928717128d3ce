//go:build !linux && !darwin

package stamp

import "io/fs"

func changed(fs.FileInfo) int64 { return 0 }
