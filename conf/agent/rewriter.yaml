name: rewriter
