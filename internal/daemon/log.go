package daemon

import (
	"io"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/driftaudit/driftaudit/internal/output"
)

// NewLogger writes lines for a person on a terminal, and otherwise the JSON that Cloud Logging understands.
func NewLogger(w io.Writer, terminal bool) *zap.Logger {
	format := zapcore.EncoderConfig{
		TimeKey: "time", LevelKey: "severity", MessageKey: "message",
		EncodeTime: zapcore.RFC3339NanoTimeEncoder, EncodeDuration: zapcore.SecondsDurationEncoder, EncodeLevel: encodeSeverity,
	}
	encoder := zapcore.NewJSONEncoder(format)
	if terminal {
		format.EncodeTime, format.EncodeDuration = zapcore.TimeEncoderOfLayout("15:04:05"), zapcore.StringDurationEncoder
		encoder = zapcore.NewConsoleEncoder(format)
	}
	return zap.New(zapcore.NewCore(encoder, zapcore.Lock(zapcore.AddSync(printable{w})), zapcore.InfoLevel))
}

func encodeSeverity(level zapcore.Level, out zapcore.PrimitiveArrayEncoder) {
	if level == zapcore.WarnLevel {
		out.AppendString("WARNING")
		return
	}
	zapcore.CapitalLevelEncoder(level, out)
}

// printable escapes what could reverse or break a line in a viewer. It is given one whole entry at a time.
type printable struct{ io.Writer }

func (p printable) Write(entry []byte) (int, error) {
	_, err := p.Writer.Write(output.PrintableJSON(entry))
	return len(entry), err
}
