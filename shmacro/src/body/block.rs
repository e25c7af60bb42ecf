//! Blocks, `let` and closures.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Block, Expr, ExprBlock, ExprClosure, Item, ItemMacro, Local, Pat, ReturnType, Stmt};

use super::exits::{Kind, diverges, statement_diverges};
use super::panics::are_unreachable;
use super::scope::{Access, Alias, Captures, access_of};
use super::{Mark, Rewriter};
use crate::tokens::{code, peel, support, take_attribute};
use crate::types;

/// Rewrites the expression that gives a block its value.
type Tail<'a> = &'a dyn Fn(&mut Rewriter, &Expr) -> TokenStream;

impl Rewriter {
    pub(super) fn block(&mut self, block: &Block) -> TokenStream {
        self.block_ending(block, &Self::expr)
    }

    /// Rewrites a block, whose last expression `tail` rewrites.
    pub(super) fn block_ending(&mut self, block: &Block, tail: Tail<'_>) -> TokenStream {
        // Items are visible in the whole block, which guards would otherwise cut up.
        let is_item = |statement: &&Stmt| matches!(statement, Stmt::Item(item) if !matches!(item, Item::Macro(_)));
        let (items, statements): (Vec<&Stmt>, Vec<&Stmt>) = block.stmts.iter().partition(is_item);
        let scope = self.bindings.len();
        let statements = self.statements(&statements, tail);
        self.bindings.truncate(scope);
        quote_spanned!(block.span()=> { #(#items)* #statements })
    }

    fn statements(&mut self, statements: &[&Stmt], tail: Tail<'_>) -> TokenStream {
        let mut tokens = TokenStream::new();
        for (position, statement) in statements.iter().enumerate() {
            let (mark, rest) = (self.mark(), &statements[position + 1..]);
            let here = support(statement.span());
            tokens.extend(quote_spanned!(statement.span()=> #here::here();));
            tokens.extend(self.statement(statement, rest.is_empty().then_some(tail)));
            if self.leaves(mark) && !rest.is_empty() {
                let span = rest[0].span();
                let guarded = self.guarded(mark, span, |this| {
                    let region = this.region(span, |this| {
                        let rest = this.statements(rest, tail);
                        code!(span => { #rest })
                    });
                    if !are_unreachable(rest.iter().copied()) {
                        return region;
                    }
                    code!(span => if guard.avoids() { ::core::option::Option::None } else { #region })
                });
                let ends = statements.iter().copied().any(statement_diverges);
                tokens.extend(if ends {
                    let jump = self.jump(mark, span);
                    code!(span => let _: ::core::option::Option<()> = #guarded; #jump)
                } else {
                    self.or_jump(mark, span, guarded)
                });
                break;
            }
        }
        tokens
    }

    fn statement(&mut self, statement: &Stmt, tail: Option<Tail<'_>>) -> TokenStream {
        match (statement, tail) {
            (Stmt::Local(local), _) => self.local_statement(local.clone()),
            (Stmt::Item(item), _) => {
                if let Item::Macro(ItemMacro { ident: Some(name), mac, .. }) = item {
                    self.local_macros.push((name.clone(), self.with_local_macros(&mac.tokens)));
                }
                item.to_token_stream()
            }
            (Stmt::Macro(each), _) => {
                let mut each = each.clone();
                let (rewritten, end) = (self.macro_call(&mut each.mac), each.semi_token);
                rewritten.map_or(each.to_token_stream(), |rewritten| quote!(#rewritten #end))
            }
            (Stmt::Expr(expr, None), Some(tail)) if !diverges(expr) => tail(self, expr),
            (Stmt::Expr(expr, end), _) => {
                let (tokens, end) =
                    (self.expr(expr), end.map_or(code!(expr.span() => ;), |end| quote!(#end)));
                quote!(#tokens #end)
            }
        }
    }

    fn local_statement(&mut self, mut local: Local) -> TokenStream {
        let host = take_attribute(&mut local.attrs, "host").is_some();
        if let Some(uniform) = take_attribute(&mut local.attrs, "uniform") {
            self.error(
                uniform,
                "only a parameter can be `#[uniform]`; move this to the function's signature",
            );
        }
        let (mut pattern, mut ty) = match local.pat {
            Pat::Type(typed) => (*typed.pat, Some(*typed.ty)),
            pattern => (pattern, None),
        };
        let lifts = !host && ty.as_mut().is_some_and(types::annotation_to_pixel);
        let (attributes, keyword, annotation) =
            (&local.attrs, local.let_token, ty.as_ref().map(|ty| quote!(: #ty)));
        let Some(init) = &local.init else {
            if !host {
                return self.deferred(pattern, annotation);
            }
            self.bind_as_written(&pattern, Alias::Unknown);
            return quote!(#(#attributes)* #keyword #pattern #annotation;);
        };

        let alias = ty.as_ref().map_or_else(|| self.alias_of(&init.expr), Alias::of_type);
        let mark = self.mark();
        let value = match (host, lifts) {
            (true, _) => self.plain_rust(&init.expr),
            (_, true) => self.lifted(&init.expr),
            _ => self.place(&init.expr, access_of(&pattern)).into_token_stream(),
        };
        let otherwise = init.diverge.as_ref().map(|(token, block)| {
            self.refuse_exit(mark, &init.expr);
            let block = self.expr(block);
            code!(token.span => #token { #block })
        });
        let variables = if host {
            self.bind_as_written(&pattern, alias);
            quote!()
        } else {
            self.bind(&mut pattern, alias)
        };
        for binding in &mut self.bindings[mark.bindings..] {
            binding.has_effect = self.effects > mark.effects;
        }
        if !host && matches!(pattern, Pat::Ident(_)) {
            self.note_closure(mark, &init.expr);
        }
        quote!(#(#attributes)* #keyword #pattern #annotation = #value #otherwise; #variables)
    }

    /// `let x;` declares a pixel variable, which starts as zero since both arms of a branch run.
    fn deferred(&mut self, pattern: Pat, annotation: Option<TokenStream>) -> TokenStream {
        let first = self.bindings.len();
        self.bind_as_written(&pattern, Alias::No);
        let names: Vec<_> =
            self.bindings[first..].iter().map(|binding| binding.name.clone()).collect();
        for binding in &mut self.bindings[first..] {
            (binding.mutable, binding.deferred) = (true, true);
        }
        let (span, support) = (pattern.span(), support(pattern.span()));
        match (annotation, &names[..]) {
            (Some(annotation), [name]) if matches!(pattern, Pat::Ident(_)) => {
                code!(span => #[allow(unused_assignments)] let mut #name #annotation = #support::Pixel::zeroed();)
            }
            _ => {
                code!(span => #(#[allow(unused_assignments)] let mut #names = #support::Pixel::zeroed();)*)
            }
        }
    }

    pub(super) fn block_expr(&mut self, each: &ExprBlock) -> TokenStream {
        if each.label.is_none() {
            return self.block(&each.block);
        }
        let (mark, span, support) = (self.mark(), each.span(), support(each.span()));
        self.open_target(Kind::Block, each.label.as_ref());
        let last = self
            .last_value(&Expr::Block(ExprBlock { label: None, ..each.clone() }), |this| {
                this.block(&each.block)
            });
        let variable = self.close_target().variable;
        let value = self.or_jump(mark, span, code!(span => #variable.close(last)));
        code!(span => { #[allow(unused_mut)] let mut #variable = #support::Label::open(); let last = #last; #value })
    }

    pub(super) fn closure(&mut self, each: &ExprClosure) -> TokenStream {
        let (mut closure, mark) = (each.clone(), self.mark());
        let mut prologue = TokenStream::new();
        for input in &mut closure.inputs {
            prologue.extend(match input {
                Pat::Type(typed) => {
                    types::to_pixel(&mut typed.ty);
                    self.bind(&mut typed.pat, Alias::of_type(&typed.ty))
                }
                _ => self.bind(input, Alias::Unknown),
            });
        }
        let lifts = types::result_to_pixel(&mut closure.output);
        let result = match &closure.output {
            ReturnType::Type(_, ty) => Some(&**ty),
            ReturnType::Default => None,
        };
        let body = self.function_body(&each.body, result, lifts);
        self.effects += usize::from(self.changes_outer(mark));
        self.bindings.truncate(mark.bindings);
        *closure.body = Expr::Verbatim(code!(each.body.span() => { #prologue #body }));
        closure.into_token_stream()
    }

    /// Notes that the newest variable holds the closure `value`, if it does.
    fn note_closure(&mut self, mark: Mark, value: &Expr) {
        let writes = self.outer_uses(mark).any(|each| each.access == Access::Write);
        if let (Expr::Closure(closure), Some(binding)) = (peel(value), self.bindings.last_mut()) {
            let lifts = |input: &Pat| matches!(input, Pat::Type(typed) if types::to_pixel(&mut typed.ty.clone()));
            binding.closure = Some(match (writes, binding.has_effect) {
                (true, _) => Captures::Changed,
                (_, true) => Captures::Unsure,
                _ => Captures::Read,
            });
            binding.lifted_parameters = closure.inputs.iter().map(lifts).collect();
        }
    }
}
