-- See tests/system/runtimes.test.js.
local hot, cold

local function inner(value)
  return (value * 1664525 + 12345) % 16777213
end

function hot()
  local value = 1
  for _ = 1, 50000 do
    value = value + 1
    value = inner(value) -- hot line
  end
  return value
end

function cold()
  local value = hot()
  for _ = 1, 20000 do
    value = (value * 1664525 + 12345) % 16777213 -- cold line
  end
  return value
end

jit.off(cold)
cold()
print("ready")
io.flush()
while true do cold() end
