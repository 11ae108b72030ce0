(* Objects, classes, functors, and recursive and first-class modules. *)
open Printf

class virtual shape name = object (self)
  val mutable moves = 0
  method virtual area : float
  method private label = name ^ ":"
  method move = moves <- moves + 1
  method describe = sprintf "%s %g after %d" self#label self#area moves
  initializer printf "new %s\n" name
end

class square side = object inherit shape "square" method area = side *. side end

class cube side = object
  inherit square side as super
  method! area = 6. *. super#area
  method moved = {<moves = moves + 10>}
end

class ['a] stack = object (_ : 'self)
  val items : 'a list = []
  method push x = {<items = x :: items>}
  method fold : 'b. ('b -> 'a -> 'b) -> 'b -> 'b = fun f a -> List.fold_left f a items
end

class even = object method test n = n = 0 || (new odd)#test (n - 1) end
and odd = object method test n = n <> 0 && (new even)#test (n - 1) end

let counter step = object val mutable n = 0 method next = n <- n + step; n end

let () =
  let c = new cube 2. in
  c#move;
  let copy = Oo.copy c in
  c#move;
  List.iter (fun s -> print_endline s#describe) [ new square 3.; (c :> shape); (copy :> shape); (c#moved :> shape) ];
  printf "%b %b %b\n" (c = c) (c = copy) (Oo.id c < Oo.id copy);
  printf "%d %b\n" ((((new stack)#push 1)#push 2)#fold ( + ) 0) ((new even)#test 7);
  let a = counter 1 and b = counter 5 in
  ignore (a#next, b#next);
  printf "%d %d\n" a#next b#next

(* A local class is built once, and gets its surroundings each time. *)
let scaled k =
  let module M = struct class c = object inherit square 1. as super method! area = k *. super#area end end in
  (new M.c)#area

let () = printf "%g %g\n" (scaled 2.) (scaled 3.)

module rec Tree : sig
  type t = Leaf of int | Node of Forest.t
  val compare : t -> t -> int
  val sum : t -> int
end = struct
  type t = Leaf of int | Node of Forest.t
  let compare a b = match (a, b) with Node a, Node b -> Forest.compare a b | _ -> Stdlib.compare a b
  let sum = function Leaf n -> n | Node f -> Forest.fold (fun t s -> s + Tree.sum t) f 0
end
and Forest : (Set.S with type elt = Tree.t) = Set.Make (Tree)

module type Show = sig type t val zero : t val show : t -> string end
module Pair (A : Show) (B : Show) = struct
  type t = A.t * B.t
  let zero = (A.zero, B.zero)
  let show (a, b) = A.show a ^ "," ^ B.show b
end

module Fresh () = struct exception E let throw () = raise E end
type _ term = Int : int -> int term | If : bool term * 'a term * 'a term -> 'a term | Zero : int term -> bool term
type extensible = ..
type extensible += One | Two of { a : int; b : int }

let rec eval : type a. a term -> a = function
  | Int n -> n | If (c, a, b) -> if eval c then eval a else eval b | Zero n -> eval n = 0

let label ?(by = 2) ~base () = base * by

let () =
  printf "%d\n" Tree.(sum (Node (Forest.of_list [ Leaf 1; Leaf 1; Node (Forest.singleton (Leaf 4)) ])));
  let all : (module Show) list =
    [ (module struct include Int let show = to_string end); (module struct include Float let show = to_string end) ] in
  List.iter (fun (module A : Show) -> let module P = Pair (A) (A) in print_endline (P.show P.zero)) all;
  let module A = Fresh () in
  let module B = Fresh () in
  (try A.throw () with B.E -> print_endline "B" | A.E -> print_endline "A");
  (try
     let module M = struct
       module rec Early : sig val f : unit -> unit end = struct let () = Early.f () let f () = () end
     end in ()
   with Undefined_recursive_module (_, line, _) -> printf "undefined on line %d\n" line);
  List.iter (function Two r -> printf "%d " r.b | One -> print_string "one " | _ -> ()) [ One; Two { a = 1; b = 2 } ];
  printf "%d %d\n" (eval (If (Zero (Int 0), Int 1, Int 2))) (label ~base:3 () + (label ~by:5) () ~base:1)

(* A field of a recursive module changes after another module has read it. *)
module rec Late : sig val l : int Lazy.t val f : int -> int end = struct
  let l = Lazy.from_val Early.k
  let f x = x + Early.k
end
and Early : sig val k : int val old : int Lazy.t val g : int -> int end = struct
  let old = Late.l and g = Late.f and k = 1
end

let () = Printf.printf "%b %b\n" (Lazy.is_val Late.l) (Late.f == Early.g); ignore (Sys.opaque_identity Early.old)
