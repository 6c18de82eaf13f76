-- flush.lua SECONDS: two loops take turns at one address, and each calls only its own C function.

local ffi = require("ffi")
ffi.cdef("double sinh(double); double erf(double);")
local C = ffi.C

local function first(finish)
  local sum = 0
  while os.clock() < finish do
    for i = 1, 5000 do sum = sum + C.sinh(i % 7 + 0.5) end
  end
end

local function second(finish)
  local sum = 0
  while os.clock() < finish do
    for i = 1, 5000 do sum = sum + C.erf(i % 7 + 0.5) end
  end
end

local finish = os.clock() + tonumber(arg[1])
while os.clock() < finish do
  first(os.clock() + 0.1)
  jit.flush()
  second(os.clock() + 0.1)
  jit.flush()
end
