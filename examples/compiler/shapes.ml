type t = Square of float | Circle of float

let area = function
  | Square side -> side *. side
  | Circle radius -> Float.pi *. radius *. radius
