-- disassemble.lua SECONDS FILE: has LuaJIT's own disassembler go through the file again and again.

local disassembler = require("jit.dis_x64")
local file = assert(io.open(arg[2], "rb"))
local bytes = file:read("*a")
local PIECE = 4096

local finish = os.clock() + tonumber(arg[1])
local at = 0
while os.clock() < finish do
  at = (at + PIECE) % (#bytes - PIECE)
  pcall(disassembler.disass, bytes:sub(at + 1, at + PIECE), at, function() end)
end
