package load

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// HCL recurses for each bracket and operator, and a stack overflow cannot be recovered from.
const (
	maxDepth     = 200
	maxOperators = 5000
	// Tokens take a hundred times the room of their text, so the head of a large file is tried first.
	headSize = 256 << 10

	maxTokens     = 2_000_000
	tooManyTokens = "it has more than the limit of 2,000,000 words and signs; split it"
)

type lexer func(text []byte, name string, start hcl.Pos) (hclsyntax.Tokens, hcl.Diagnostics)

func checkNesting(text []byte, name string, lex lexer) []Problem {
	if len(text) > 4*headSize {
		if problems := checkNesting(text[:headSize], name, lex); problems != nil {
			return problems
		}
	}
	if len(text) > maxTokens && countTokens(text, lex) > maxTokens {
		return []Problem{{File: name, Message: tooManyTokens}}
	}
	type level struct {
		closer    hclsyntax.TokenType
		operators int // in the expression being read, counting those of the levels round it
	}
	levels := []level{{}, {}}
	tokens, _ := lex(text, name, hcl.InitialPos) // the parser reports faults
	for _, token := range tokens {
		top := &levels[len(levels)-1]
		if isOperator(token.Type) {
			top.operators++
		}
		switch closer := closerOf(token.Type); {
		case len(levels)-2 > maxDepth:
			return []Problem{At(token.Range, "it is nested deeper than the limit of %d levels", maxDepth)}
		case top.operators > maxOperators:
			return []Problem{At(token.Range, "an expression has more than the limit of %d operators", maxOperators)}
		case closer != hclsyntax.TokenNil:
			levels = append(levels, level{closer, top.operators})
		case token.Type == top.closer && len(levels) > 2:
			levels = levels[:len(levels)-1]
		case token.Type == hclsyntax.TokenComma || token.Type == hclsyntax.TokenEqual:
			top.operators = levels[len(levels)-2].operators
		}
	}
	return nil
}

// countTokens goes piece by piece, so that it needs little room. That makes it an estimate.
func countTokens(text []byte, lex lexer) (count int) {
	for piece := range slices.Chunk(text, headSize) {
		tokens, _ := lex(piece, "", hcl.InitialPos)
		if count += len(tokens); count > maxTokens {
			break
		}
	}
	return count
}

func closerOf(token hclsyntax.TokenType) hclsyntax.TokenType {
	switch token {
	case hclsyntax.TokenOBrace:
		return hclsyntax.TokenCBrace
	case hclsyntax.TokenOBrack:
		return hclsyntax.TokenCBrack
	case hclsyntax.TokenOParen:
		return hclsyntax.TokenCParen
	case hclsyntax.TokenOQuote:
		return hclsyntax.TokenCQuote
	case hclsyntax.TokenOHeredoc:
		return hclsyntax.TokenCHeredoc
	case hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
		return hclsyntax.TokenTemplateSeqEnd
	default:
		return hclsyntax.TokenNil
	}
}

// isOperator reports whether a token can deepen the tree while leaving no bracket open.
func isOperator(token hclsyntax.TokenType) bool {
	switch token {
	case hclsyntax.TokenBang, hclsyntax.TokenQuestion, hclsyntax.TokenAnd, hclsyntax.TokenOr,
		hclsyntax.TokenPlus, hclsyntax.TokenMinus, hclsyntax.TokenStar, hclsyntax.TokenSlash, hclsyntax.TokenPercent,
		hclsyntax.TokenEqualOp, hclsyntax.TokenNotEqual, hclsyntax.TokenLessThan, hclsyntax.TokenLessThanEq,
		hclsyntax.TokenGreaterThan, hclsyntax.TokenGreaterThanEq, hclsyntax.TokenOBrack, hclsyntax.TokenTemplateControl:
		return true
	default:
		return false
	}
}
