package ledger

import "testing"

func BenchmarkParse(b *testing.B) {
	line := []byte(`{"v":1,"kind":"charge","id":"claude:msg_498303785dbc47c5a6e7b556:req_ec71e833159d4b48a4b04ac3","at":"2026-12-12T10:00:00.123Z","service":"claude",` +
		`"source":"claude","model":"claude-sonnet-4-6","project":"api","user":"dev","conversation":"b5ce3fb2-0d35-4b25-af3f-4b7766bb0d30",` +
		`"tokens":{"input":100,"output":200,"cache_read":30000,"cache_write":400},"basis":"estimated","drawn":"0.0438","rates":"config"}`)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := Parse(line); err != nil {
			b.Fatal(err)
		}
	}
}
