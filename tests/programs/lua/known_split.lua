-- known_split.lua SECONDS: three leaves take 50, 30 and 20 percent of the time.

local function leaf50(steps)
  local value = 1
  for _ = 1, steps do value = (value * 1664525 + 12345) % 16777213 end
  return value
end

local function leaf30(steps)
  local value = 1
  for _ = 1, steps do value = (value * 1664525 + 12345) % 16777213 end
  return value
end

local function leaf20(steps)
  local value = 1
  for _ = 1, steps do value = (value * 1664525 + 12345) % 16777213 end
  return value
end

print("ready")
io.flush()
local finish = os.clock() + tonumber(arg[1])
local sum = 0
while os.clock() < finish do
  local unit = math.random(2000, 4000)
  sum = sum + leaf50(5 * unit) + leaf30(3 * unit) + leaf20(2 * unit)
end
os.exit(sum > 0 and 0 or 1)
