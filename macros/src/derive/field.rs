//! `#[derive(Field)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DataEnum, DeriveInput, Error, Fields, LitStr, Result, Type};

use super::attributes::{Storage, datalog_name, expect_distinct, storage};
use super::generics_of;
use super::members::{Members, optional};

/// The bodies of the trait's items. `decode` reads `__value`, and is limited by `__budget`.
struct Bodies {
    ty: TokenStream,
    can_fail: TokenStream,
    into_value: TokenStream,
    decode: TokenStream,
    schema: TokenStream,
}

/// A struct, or a variant with the name of its branch.
struct Form {
    constructor: TokenStream,
    branch: Option<LitStr>,
    members: Members,
}

pub fn expand(input: &DeriveInput) -> Result<TokenStream> {
    let (name, generics) = (&input.ident, generics_of(input));
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let refuse = |message| Err(Error::new(name.span(), message));
    let mut nullable = None;
    let bodies = match (storage(&input.attrs)?, &input.data) {
        (Some(Storage::Via(stored)), _) => via(&stored),
        (_, Data::Union(_)) => return refuse("only a struct or an enum can derive `Field`"),
        (_, Data::Enum(data)) if data.variants.is_empty() => {
            return refuse("an enum needs at least one variant to derive `Field`");
        }
        (Some(Storage::Symbol), Data::Enum(data)) => symbols(&variants(data)?)?,
        (Some(Storage::Symbol), _) => return refuse("only an enum can be a `symbol`"),
        (None, Data::Enum(data)) => compound(&variants(data)?),
        (None, Data::Struct(data)) => match (Members::of(&data.fields)?, &data.fields) {
            (members, Fields::Unnamed(_)) if members.types.len() == 1 => newtype(&members)?,
            (members, _) => {
                let bodies = compound(&[Form {
                    constructor: quote!(Self),
                    branch: None,
                    members,
                }]);
                let can_fail = &bodies.can_fail;
                nullable = Some(quote! {
                    #[automatically_derived]
                    impl #parameters ::trielog::derived::Nullable for #name #arguments #bounds {
                        const FIELDS_CAN_FAIL: ::std::primitive::bool = #can_fail;
                    }
                });
                // Every record type has `nil`, which the struct alone cannot hold.
                let can_fail = quote!(true);
                Bodies { can_fail, ..bodies }
            }
        },
    };
    let Bodies {
        ty,
        can_fail,
        into_value,
        decode,
        schema,
    } = bodies;
    let decoded = quote!(::std::result::Result<Self, ::std::string::String>);
    Ok(quote! {
        #[automatically_derived]
        impl #parameters ::trielog::Field for #name #arguments #bounds {
            const TYPE: ::trielog::Type = #ty;
            const CAN_FAIL: ::std::primitive::bool = #can_fail;

            fn into_value(self) -> ::trielog::Value {
                #into_value
            }

            fn from_value(__value: ::trielog::Value) -> Self {
                ::trielog::derived::expect_fit(::trielog::derived::field(__value))
            }

            fn try_from_value(__value: ::trielog::Value) -> #decoded {
                ::trielog::derived::field(__value)
            }

            fn decode(__value: ::trielog::Value, __budget: &mut ::trielog::derived::Budget) -> #decoded {
                #decode
            }

            fn schema() -> ::trielog::derived::Schema {
                #schema
            }
        }

        #nullable
    })
}

fn variants(data: &DataEnum) -> Result<Vec<Form>> {
    let form = |variant: &syn::Variant| {
        let name = &variant.ident;
        Ok(Form {
            constructor: quote!(Self::#name),
            branch: datalog_name(&variant.attrs, Some(name))?,
            members: Members::of(&variant.fields)?,
        })
    };
    let forms: Vec<_> = data.variants.iter().map(form).collect::<Result<_>>()?;
    expect_distinct(forms.iter().flat_map(|form| &form.branch))?;
    Ok(forms)
}

fn newtype(members: &Members) -> Result<Bodies> {
    if let Some(name) = &members.names[0] {
        let message = "a newtype is stored as its field is, so Datalog has no name for that";
        return Err(Error::new(name.span(), message));
    }
    Ok(Bodies {
        can_fail: members.can_fail(),
        into_value: quote!(::trielog::Field::into_value(self.0)),
        decode: quote!(__budget.part(__value).map(Self)),
        ..via(&members.types[0])
    })
}

fn via(stored: &Type) -> Bodies {
    let field = quote!(<#stored as ::trielog::Field>);
    Bodies {
        ty: quote!(#field::TYPE),
        can_fail: quote!(true),
        into_value: quote!(#field::into_value(::std::convert::Into::into(self))),
        decode: quote!(__budget.part_via::<#stored, Self>(__value)),
        schema: quote!(#field::schema()),
    }
}

fn symbols(forms: &[Form]) -> Result<Bodies> {
    if let Some(ty) = forms.iter().find_map(|form| form.members.types.first()) {
        let message = "the variants of a `symbol` cannot have fields";
        return Err(Error::new_spanned(ty, message));
    }
    let constructors: Vec<_> = forms.iter().map(|form| &form.constructor).collect();
    let names: Vec<_> = forms.iter().map(|form| &form.branch).collect();
    Ok(Bodies {
        ty: quote!(::trielog::Type::Symbol),
        can_fail: quote!(true),
        into_value: quote!(::trielog::Value::from(match self { #(#constructors {} => #names,)* })),
        decode: quote! {
            match ::trielog::derived::symbol(&__value) {
                #(::std::option::Option::Some(#names) => ::std::result::Result::Ok(#constructors {}),)*
                _ => ::std::result::Result::Err(::trielog::derived::misfit::<Self>(&__value)),
            }
        },
        schema: quote!(::trielog::derived::Schema::primitive::<Self>()),
    })
}

/// A record type, which has one form, or an algebraic data type.
fn compound(forms: &[Form]) -> Bodies {
    let (mut encoders, mut decoders, mut schemas) = (Vec::new(), Vec::new(), Vec::new());
    for Form {
        constructor,
        branch,
        members,
    } in forms
    {
        let (pattern, values) = (members.pattern(), members.values());
        encoders.push(match branch {
            Some(name) => {
                quote!(#constructor #pattern => ::trielog::Record::of_branch(#name, #values))
            }
            None => quote!(#constructor #pattern => ::trielog::Record::new(#values)),
        });
        let (branch, variables) = (optional(branch.as_ref()), &members.variables);
        let decode = |part| quote!(__budget.part(::std::clone::Clone::clone(#part))?);
        let fields = members.braces(variables.iter().map(decode));
        decoders.push(quote! {
            ::std::option::Option::Some((#branch, [#(#variables),*])) => {
                ::std::result::Result::Ok(#constructor #fields)
            }
        });
        let members = members.schema();
        schemas.push(quote!((#branch, #members)));
    }
    let can_fail = forms.iter().map(|form| form.members.can_fail());
    Bodies {
        ty: quote!(::trielog::Type::Record),
        can_fail: quote!(#(#can_fail)||*),
        into_value: quote!(::trielog::Value::Record(match self { #(#encoders,)* })),
        decode: quote! {
            match ::trielog::derived::open(&__value) {
                #(#decoders)*
                _ => ::std::result::Result::Err(::trielog::derived::misfit::<Self>(&__value)),
            }
        },
        schema: quote!(::trielog::derived::Schema::compound::<Self>(
            ::std::vec![#(#schemas),*]
        )),
    }
}
