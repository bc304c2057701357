package runner

import (
	"os"
	"path/filepath"
	"testing"

	"planwatchd/internal/shell/output"
)

func TestValuesFromDotenvFilesAreSecrets(t *testing.T) {
	root := t.TempDir()
	for name, content := range map[string]string{
		".env":                "\ufeffA_TOKEN=first-value\r\nnot a setting\r\nexport B_TOKEN='second value' # why\r\nPORT=808080\r\n",
		".env.local":          "C_SECRET=third$VALUE\nD_KEY=\"fourth-line\nfifth-line\"\n",
		"apps/api/.env":       "URL=postgres://me:sixth-value@db/app\n",
		".env.example":        "A_TOKEN=changeme\n",
		"node_modules/x/.env": "A_TOKEN=vendored\n",
	} {
		path := filepath.Join(root, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(content), 0o600) != nil {
			t.Fatal("cannot write " + path)
		}
	}
	secrets := output.NewSecrets(dotenv(root))
	for _, secret := range []string{"first-value", "second value", "third$VALUE", "fourth-line", "fifth-line", "sixth-value"} {
		if got := secrets.Redact(secret); got != "[redacted]" {
			t.Errorf("%s shows as %s", secret, got)
		}
	}
	if plain := "808080 changeme vendored"; secrets.Redact(plain) != plain {
		t.Errorf("got %s", secrets.Redact(plain))
	}
}
