"""Replays a RenderDoc capture and prints its labelled actions and its resources as JSON.

With the name of a compute pass as a second argument, it describes that pass's shader instead.
"""

import json
import struct
import sys

import renderdoc as rd


def leaves(actions, labels):
    for action in actions:
        if action.children:
            yield from leaves(action.children, [*labels, action.customName])
        elif action.flags & (rd.ActionFlags.Drawcall | rd.ActionFlags.Dispatch):
            yield action, labels


def describe(controller, action, labels):
    controller.SetFrameEvent(action.eventId, False)
    state = controller.GetVulkanPipelineState()
    pushed = bytes(state.pushconsts)
    shader = state.vertexShader.reflection if action.flags & rd.ActionFlags.Drawcall else None
    return {
        "labels": labels,
        "indices": [action.indexOffset, action.numIndices],
        "pushed": struct.unpack(f"{len(pushed) // 4}f", pushed),
        "members": [member.name for block in shader.constantBlocks for member in block.variables] if shader else [],
        "has_source": bool(shader) and any("Strugar" in file.contents for file in shader.debugInfo.files),
    }


def source_lines(spirv):
    """FILE:LINE for each OpLine."""
    op_string, op_line, header_bytes = 7, 8, 20
    strings = {}
    at = header_bytes
    while at < len(spirv):
        opcode, words = struct.unpack_from("<HH", spirv, at)
        if opcode == op_string:
            (name,) = struct.unpack_from("<I", spirv, at + 4)
            strings[name] = spirv[at + 8 : at + 4 * words].rstrip(b"\0").decode()
        elif opcode == op_line:
            file, line = struct.unpack_from("<II", spirv, at + 4)
            yield f"{strings[file]}:{line}"
        at += 4 * words


def describe_shader(controller, action):
    controller.SetFrameEvent(action.eventId, False)
    state = controller.GetPipelineState()
    shader = state.GetShaderReflection(rd.ShaderStage.Compute)
    return {
        "disassembly": controller.DisassembleShader(state.GetComputePipelineObject(), shader, ""),
        "lines": sorted(set(source_lines(bytes(shader.rawBytes)))),
    }


rd.InitialiseReplay(rd.GlobalEnvironment(), [])
capture = rd.OpenCaptureFile()
assert capture.OpenFile(sys.argv[1], "", None).OK()
status, controller = capture.OpenCapture(rd.ReplayOptions(), None)
assert status.OK(), status.Message()
found = list(leaves(controller.GetRootActions(), []))
if len(sys.argv) > 2:
    action = next(action for action, labels in found if labels == [sys.argv[2]])
    print(json.dumps(describe_shader(controller, action)))
else:
    actions = [describe(controller, *leaf) for leaf in found]
    print(json.dumps({"actions": actions, "resources": [resource.name for resource in controller.GetResources()]}))
controller.Shutdown()
capture.Shutdown()
rd.ShutdownReplay()
