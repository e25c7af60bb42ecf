//! Variables, fields and indexing, as things that are read or changed.

use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Expr, UnOp};

use super::Rewriter;
use super::scope::{Access, Behind, Use};
use crate::tokens::{code, peel};

impl Rewriter {
    /// Rewrites `expr`, which stays a place if it is one, and notes the use.
    pub(super) fn place(&mut self, expr: &Expr, access: Access) -> Expr {
        let mut expr = expr.clone();
        if let Some(mut noted) = self.walk_place(&mut expr, access == Access::Write) {
            // Nothing can be changed through a shared borrow, which is what a read of an element takes.
            let reads = match noted.behind {
                Behind::Nothing => access == Access::Read,
                Behind::Pointer => access <= Access::Value,
                Behind::Index => access != Access::Write,
            };
            noted.access = access;
            self.uses.extend((!reads).then_some(noted));
        }
        expr
    }

    /// Rewrites the indices in `expr`, and returns the variable and fields that it starts with.
    fn walk_place(&mut self, expr: &mut Expr, mutable: bool) -> Option<Use> {
        match expr {
            Expr::Path(path) => {
                let name = path.path.get_ident()?.clone();
                let index = self.find(&name)?;
                let binding = self.bindings[index].clone();
                self.effects += usize::from(binding.has_effect);
                Some(Use {
                    index,
                    binding,
                    name,
                    fields: Vec::new(),
                    behind: Behind::Nothing,
                    access: Access::Read,
                })
            }
            Expr::Paren(inner) => self.walk_place(&mut inner.expr, mutable),
            Expr::Group(inner) => self.walk_place(&mut inner.expr, mutable),
            Expr::Field(field) => {
                let mut base = self.walk_place(&mut field.base, mutable)?;
                if base.behind != Behind::Index {
                    base.fields.push(field.member.clone());
                    base.behind = Behind::Nothing;
                }
                Some(base)
            }
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                let base = self.walk_place(&mut unary.expr, mutable)?;
                Some(if base.behind == Behind::Nothing {
                    Use { behind: Behind::Pointer, ..base }
                } else {
                    base
                })
            }
            Expr::Index(each) => {
                let base = self.walk_place(&mut each.expr, mutable);
                let fixed = matches!(peel(&each.index), Expr::Lit(_) | Expr::Range(_));
                *each.index = self.place(&each.index, Access::Read);
                if !fixed {
                    let (container, index) = (&each.expr, &each.index);
                    let method = syn::Ident::new(
                        if mutable { "shpix_at_mut" } else { "shpix_at" },
                        index.span(),
                    );
                    *expr = Expr::Verbatim(code!(each.span() => (*#container.#method(#index))));
                }
                base.map(|base| Use { behind: Behind::Index, ..base })
            }
            _ => {
                self.visit_expr_mut(expr);
                None
            }
        }
    }
}

/// Whether `place` is an element at an index, or a field of one.
pub fn is_element(place: &Expr) -> bool {
    match peel(place) {
        Expr::Index(_) => true,
        Expr::Field(field) => is_element(&field.base),
        _ => false,
    }
}
